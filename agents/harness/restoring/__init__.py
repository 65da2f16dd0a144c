"""Rule 11 after a restore: the original may have made writes that the backup knows nothing of."""
