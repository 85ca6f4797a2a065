"""Hostile pages and servers, for the tests and the soak."""

from benchmarks.hostile.answers import FAILING, FLAWED, HUGE
from benchmarks.hostile.pages import ASSETS, BUSY, GREEDY, MISCHIEVOUS, STALLING
from sitesift.records import State

COSTLY = HUGE | BUSY | GREEDY
READABLE = FLAWED | STALLING | MISCHIEVOUS | COSTLY
STATES: dict[str, tuple[State, ...]] = dict.fromkeys(READABLE, (State.OK,)) | {
    name: case[1:] for name, case in FAILING.items()
}
"""Each kind, and the states in which it may end."""
ANSWERS = ASSETS | READABLE | {name: case[0] for name, case in FAILING.items()}
# On a busy machine, the browser is still reporting its uploads when the deadline comes.
STATES["upload-flood"] += (State.TIMEOUT,)
