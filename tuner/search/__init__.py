"""The stages that grow forests, one to a file. Each takes a `Study`; `tuner.pipeline` puts them in order.

Only `clock` decides anything by the time, and whatever it cuts short is recorded in `Study.pinned`.
"""
