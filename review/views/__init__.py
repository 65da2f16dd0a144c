"""Pages. Each is thin: it reads a form and calls the function that the API calls."""
