"""Schedules and incoming webhooks, which start a playbook."""
