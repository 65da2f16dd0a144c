"""A project's skills: reading an upload, and keeping it."""
