"""A stored search has rounds, marks and results, which can be paged through and exported."""
