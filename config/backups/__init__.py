"""The whole installation as one file, which any later release can restore into either database."""
