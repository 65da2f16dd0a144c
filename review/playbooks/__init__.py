"""Playbooks: saving them, starting them, and what runs teach them."""
