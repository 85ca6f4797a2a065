"""Which unlabelled pages a round takes, and with which labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sitesift.models.training.rounds import Ballot, Vote
from sitesift.records import FLAGGED, Label, Sample

# How sure a piece of evidence must be that a page is bad, or that it is not: beside another, and alone.
SURE, SURE_ALONE = 0.75, 0.9
# How sure it must be of the kind of a bad page; and of a kind that is at most this share of the bad pages.
SURE_OF_KIND, LIKELY_KIND, RARE = 0.8, 0.25, 1 / 3
MAX_PER_FAMILY = 3
# No label is taken more than this many times as often as the runner-up.
MAX_IMBALANCE = 2

type Candidate = tuple[float, Label, int]
"""How sure, of which label, and the place in the pool."""


def as_published(
    pool: Sequence[Sample], ballots: Sequence[Ballot], teachers: Sequence[str]
) -> dict[int, Label]:
    """Every page on which most of the teachers agree, however unsure they are."""
    labels = (majority([ballot[name] for name in teachers]) for ballot in ballots)
    return {place: label for place, label in enumerate(labels) if label}


def majority(votes: Sequence[Vote | None]) -> Label | None:
    counts = Counter(vote.label for vote in votes if vote)
    return next((label for label, count in counts.items() if count > len(votes) / 2), None)


def guarded(pool: Sequence[Sample], ballots: Sequence[Ballot], teachers: Sequence[str]) -> dict[int, Label]:
    """The pages of which the teachers are surest: a few of each family, no label far more than the rest."""
    found = [*_surely_normal(ballots, teachers), *_surely_bad(ballots, teachers)]
    families: Counter[str] = Counter()
    by_label = defaultdict(list)
    for _, label, place in sorted(found, reverse=True):
        families[pool[place].family] += 1
        if families[pool[place].family] <= MAX_PER_FAMILY:
            by_label[label].append(place)
    runner_up = sorted([0, 0, *map(len, by_label.values())])[-2]
    return {
        place: label for label, places in by_label.items() for place in places[: MAX_IMBALANCE * runner_up]
    }


def _surely_normal(ballots: Sequence[Ballot], teachers: Sequence[str]) -> Iterator[Candidate]:
    """One view can show that a page is bad. To be normal, it must look so to all, the pupils too."""
    for place, ballot in enumerate(ballots):
        least = min((vote.chances[Label.NORMAL] for vote in ballot.values() if vote), default=0)
        if least > 0.5 and _backers(ballot, teachers, normal=True):
            yield least, Label.NORMAL, place


def _surely_bad(ballots: Sequence[Ballot], teachers: Sequence[str]) -> Iterator[Candidate]:
    """Views are never as sure of a rare kind, so under one bar for all, each round would make it rarer.

    So a kind also gets the pages that are likeliest to be of it, as many as its chances add up to.
    """
    # Only the document can tell an operator from a page that leads to one.
    witnesses = {
        place: backers[0].chances
        for place, ballot in enumerate(ballots)
        if (backers := _backers(ballot, teachers, normal=False))
    }
    shares = {
        kind: {place: its[kind] / (1 - its[Label.NORMAL]) for place, its in witnesses.items()}
        for kind in FLAGGED
    }
    for kind in sorted(FLAGGED, key=lambda kind: sum(shares[kind].values())):
        ranked = sorted(shares[kind].items(), key=lambda pair: -pair[1])
        due = sum(shares[kind].values())
        for rank, (place, share) in enumerate(ranked):
            bar = LIKELY_KIND if rank + 1 <= due <= RARE * len(ranked) else SURE_OF_KIND
            if share >= bar and place in witnesses:
                yield witnesses.pop(place)[kind], kind, place


def _backers(ballot: Ballot, teachers: Sequence[str], *, normal: bool) -> list[Vote]:
    """The independent votes that are sure enough, the document's first; none if they are too few."""

    def belief(vote: Vote) -> float:
        return vote.chances[Label.NORMAL] if normal else 1 - vote.chances[Label.NORMAL]

    sure = [vote for name in teachers if (vote := ballot[name]) and belief(vote) >= SURE]
    backers = [vote for vote in sure if vote.from_document][:1] + [
        vote for vote in sure if not vote.from_document
    ]
    return backers if len(backers) > 1 or any(belief(vote) >= SURE_ALONE for vote in backers) else []
