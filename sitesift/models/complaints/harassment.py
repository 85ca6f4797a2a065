"""Stalking, threats, abuse and defamation. The real rows file them under 66A, which was struck down."""

from functools import cache

from sitesift.models.complaints.concepts import concepts
from sitesift.models.complaints.features import Reading

# With any of these, there is more to a complaint than harassment.
OFFENCES = {
    *("intrusion", "malware", "fraud", "pretence", "fake", "secret", "money", "system"),
    *("obscene", "nudity", "intimate", "morphing", "sex"),
}


def is_harassment_alone(reading: Reading) -> list[bool]:
    names, harassment = concepts().names, concepts("harassment")
    spelling = cache(lambda word: harassment.spelling(reading.folded_words[word]))
    found = ({names[hit.concept] for hit in hits} for hits in reading.hits)
    return [
        its.isdisjoint(OFFENCES)
        and not its >= {"smutty", "picture"}
        and bool(harassment.find(list(map(spelling, words))))
        for its, words in zip(found, reading.words, strict=True)
    ]
