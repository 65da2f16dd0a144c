"""The formats of receipts and archives, and their check. Plain Python: it needs no server or settings."""
