"""Programs that made files which are shipped."""
