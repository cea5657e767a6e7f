"""Gradient boosting: `bins` codes a table once, and any number of `booster`s fit rows of it."""
