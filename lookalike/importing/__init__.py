"""From folders, archives and uploads to catalogue entries."""
