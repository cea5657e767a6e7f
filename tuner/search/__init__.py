"""The forest's search, a stage to a file. `tuner.learners.forest` puts them in order."""
