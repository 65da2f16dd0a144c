"""Task sets, comparisons, forks, and two runs side by side."""
