"""These are the steps of an import job, and the functions that start one."""
