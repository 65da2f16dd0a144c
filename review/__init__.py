"""People: who may do what, the console and the API."""
