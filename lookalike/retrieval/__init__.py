"""Retrieval turns a query into a ranking, by running a plan. It stores nothing."""
