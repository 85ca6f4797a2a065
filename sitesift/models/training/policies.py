"""Which unlabelled pages a round takes, and with which labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sitesift.models.training.rounds import Ballot, Vote
from sitesift.records import Label, Sample

# How sure a piece of evidence must be that a page is bad, or that it is not: beside another, and alone.
SURE, SURE_ALONE = 0.75, 0.9
SURE_OF_KIND = 0.7
MAX_PER_FAMILY = 3
# No label is taken more than this many times as often as the runner-up.
MAX_IMBALANCE = 2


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
    found = [
        (*sure, place) for place, ballot in enumerate(ballots) if (sure := _sure_label(ballot, teachers))
    ]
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


def _sure_label(ballot: Ballot, teachers: Sequence[str]) -> tuple[float, Label] | None:
    """One view can show that a page is bad. To be normal, it must look so to all, the pupils too."""
    votes = [vote for name in teachers if (vote := ballot[name])]
    if backers := _backers(votes, normal=False):
        # Only the document can tell an operator from a page that leads to one.
        witness = backers[0]
        kinds = {label: chance for label, chance in witness.chances.items() if label is not Label.NORMAL}
        kind = max(kinds, key=kinds.__getitem__)
        return (witness.chances[kind], kind) if kinds[kind] >= SURE_OF_KIND * sum(kinds.values()) else None
    least = min((vote.chances[Label.NORMAL] for vote in ballot.values() if vote), default=0)
    return (least, Label.NORMAL) if least > 0.5 and _backers(votes, normal=True) else None


def _backers(votes: Sequence[Vote], *, normal: bool) -> list[Vote]:
    """The independent votes that are sure enough, the document's first; none if they are too few."""

    def belief(vote: Vote) -> float:
        return vote.chances[Label.NORMAL] if normal else 1 - vote.chances[Label.NORMAL]

    sure = [vote for vote in votes if belief(vote) >= SURE]
    backers = [vote for vote in sure if vote.from_document][:1] + [
        vote for vote in sure if not vote.from_document
    ]
    return backers if len(backers) > 1 or any(belief(vote) >= SURE_ALONE for vote in backers) else []
