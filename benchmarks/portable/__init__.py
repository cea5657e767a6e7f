"""Benchmark code that also runs in the peers' environment: Python 3.14, without `forest` and `tuner`.

So no `lazy import` here, and each peer is imported by the function that uses it, or by a module of its own.
"""
