"""Gradient boosting on binned columns. `layout` describes the memory, and `rounds` is the entry point."""
