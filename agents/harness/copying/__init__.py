"""New runs that are made from an earlier one: a trial of its task, or a fork from one of its steps."""
