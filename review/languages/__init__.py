"""The console's languages. The record is always English; `said` translates it as it is shown."""

from review.languages.display import listed, said

__all__ = ["listed", "said"]
