"""Measurements of quality and speed. `python -m benchmarks` rewrites the tables in docs/."""
