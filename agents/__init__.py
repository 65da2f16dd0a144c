"""Runs: their stored state, the harness that advances them, and the agents that do the work."""
