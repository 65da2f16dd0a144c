"""Issuing receipts, and exporting a run as an archive. `review.verify` has their formats."""
