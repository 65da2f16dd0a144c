"""Past human verdicts as a regression set. `agents.harness.regressions` does the judging."""
