"""Which unlabelled pages a round takes, and with which labels."""

from collections import Counter
from collections.abc import Sequence

from sitesift.models.training.rounds import Ballot
from sitesift.records import Label, Sample


def as_published(pool: Sequence[Sample], ballots: Sequence[Ballot]) -> dict[int, Label]:
    """Every page on which most of the teachers agree, however unsure they are."""
    return {place: label for place, ballot in enumerate(ballots) if (label := majority(ballot))}


def majority(ballot: Ballot) -> Label | None:
    counts = Counter(vote.label for vote in ballot if vote)
    return next((label for label, count in counts.items() if count > len(ballot) / 2), None)
