"""Decides how much new suspicion to withhold, so that a correction brings no false alarms of its own.

Labels are far more often bad than a crawl is, so the likeliest fit to them flags too much.
"""

from collections.abc import Callable

import numpy as np

# In logits. The margin is for normal pages that look worse than any labelled one.
MARGIN = 0.5
# Without a limit, one casino that was labelled normal would undo all that the other labels teach.
LIMIT = 3.0
STEP = 0.1
# Of the normal pages: as many new false alarms may stay, if no fewer old ones were mended.
TOLERATED_SHARE = 0.01


def choose_caution(flagged: Callable[[int, float], bool], before: list[bool]) -> float:
    """Both tell whether a normal page is flagged: out of fold at some caution, and before the correction."""
    now = [page for page in range(len(before)) if flagged(page, 0)]
    new = [page for page in now if not before[page]]
    mended = sum(before) - (len(now) - len(new))
    tolerated = min(mended, TOLERATED_SHARE * len(before))
    for caution in np.arange(0, LIMIT - MARGIN, STEP).tolist():
        new = [page for page in new if flagged(page, caution)]
        if len(new) <= tolerated:
            return float(caution + MARGIN)
    return LIMIT
