"""What goes into a run folder. The report reads only that."""
