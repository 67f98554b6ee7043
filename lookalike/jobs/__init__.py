"""Background work as plain functions, and its state in SQL."""
