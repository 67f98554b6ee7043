"""Jobs as leased batches in SQL. Nothing here knows what a batch does."""
