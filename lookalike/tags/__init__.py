"""A tag learns from marks which pictures belong to it."""
