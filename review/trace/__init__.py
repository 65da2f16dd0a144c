"""The trace: a run's timeline, its model calls, its past states and its plans."""
