"""Sets of deals as runs store them, such as "1-1000, 42000".

A run gathers lists across resumes and through `init`, so its set may hold more deals than any one list can. Nothing
here spells a range out.
"""

import numpy as np

from solitaire_envs.jit.compiling import Array


def union(*sets: str | None) -> str | None:
    """Sorted, and with no two ranges that touch."""
    text = ",".join(filter(None, dict.fromkeys(sets)))
    if not text:
        return None
    firsts, lasts = _merged(text)
    ranges = zip(firsts.tolist(), lasts.tolist(), strict=True)
    return ", ".join(f"{first}-{last}" if first < last else str(first) for first, last in ranges)


def are_among(deals: Array, ranges: str | None) -> Array:
    """A bool for each of the deals."""
    if not ranges:
        return np.zeros(len(deals), np.bool_)
    firsts, lasts = _merged(ranges)
    nearest = np.searchsorted(firsts, deals, side="right") - 1
    return (nearest >= 0) & (deals <= lasts[nearest])


def _merged(ranges: str) -> tuple[Array, Array]:
    """The first and the last deals of the fewest ranges that hold the same deals."""
    parts = (part.split("-") for part in ranges.split(","))
    ends = np.fromiter(((int(part[0]), int(part[-1])) for part in parts), np.dtype((np.int64, 2)))
    firsts, lasts = ends[ends[:, 0].argsort()].T
    highest_so_far = np.maximum.accumulate(lasts)
    is_before_a_gap = firsts[1:] > highest_so_far[:-1] + 1
    return firsts[np.r_[True, is_before_a_gap]], highest_so_far[np.r_[is_before_a_gap, True]]
