"""What pages show, worked out before a template draws it."""
