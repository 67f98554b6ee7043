"""The queue runs jobs as leased batches in SQL. It knows nothing of what a batch does."""
