"""Lessons: the corrections that they come from, and what reviewers do with them."""
