"""Take evidence out of a run of any status, with every copy of its words."""
