"""Background work. `queue` runs leased batches; each kind of job declares its own steps."""
