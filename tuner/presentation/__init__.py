"""What the report, the comparison and the terminal share: a run folder read back, wording, and the page."""
