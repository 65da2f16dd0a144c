"""Whether one of two things did better on the same cases by more than chance."""

from math import comb


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value (McNemar's exact test). Ties say nothing, so leave them out."""
    if wins < 0 or losses < 0:
        raise ValueError(f"Counts cannot be negative: {wins} wins and {losses} losses.")
    differing = wins + losses
    tail = sum(comb(differing, k) for k in range(min(wins, losses) + 1))
    # Whole numbers until the one division, as a float overflows past 1,023 cases.
    return min(1.0, 2 * tail / (1 << differing))
