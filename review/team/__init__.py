"""The agents that a project's admins define."""
