"""Webhooks: managing them, and sending what the harness has put in their outbox."""
