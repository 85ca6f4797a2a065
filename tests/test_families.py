"""Site families, and splits by them."""

import random
from collections import Counter

import pytest

from sitesift.models.families import Member, deal, find_families, fingerprint, split
from sitesift.records import Box, Capture, Document, Label, OcrLine, Sample, State


def prose(seed, words=300):
    dice = random.Random(seed)
    return " ".join("".join(dice.choices("aeioubcdgklmnprst", k=dice.randint(2, 8))) for _ in range(words))


def member(domain, text="", group=None, **fields):
    capture = Capture("", State.OK, document=Document(visible_text=text), **fields)
    return Member(domain, group, fingerprint(capture))


def test_domain_group_and_text_each_join_pages_and_the_joins_chain():
    pages = [
        member("d.example", prose(1)),
        member("d.example", prose(2), group="operator"),
        member("c.example", prose(3), group="operator"),
        member("b.example", f"Lucky88 2031-04-05 {prose(3).upper()}"),
        member("a.example", prose(4)),
    ]
    assert find_families(pages) == ["b.example"] * 4 + ["a.example"]
    assert find_families(pages[::-1]) == ["a.example"] + ["b.example"] * 4


def test_mirrors_are_joined_and_strangers_with_a_common_footer_are_not():
    originals = [member(f"{n}.example", f"{prose(n)} {prose('footer', 60)}") for n in range(60)]
    mirrors = [member(f"mirror{n}.example", f"Brand {n} {prose(n)} {prose('footer', 60)}") for n in range(60)]
    assert find_families(originals + mirrors) == [page.domain for page in originals] * 2


def test_a_few_words_join_nothing_but_the_words_in_pictures_count():
    assert (
        len(set(find_families([member("a", "Loading, please wait"), member("b", "Loading, please wait")])))
        == 2
    )
    lines = (OcrLine(Box(0, 0, 9, 9), prose(1), 1),)
    assert find_families([member(name, "\ud800", picture_lines=lines) for name in "ab"]) == ["a", "a"]


def samples(seed):
    dice = random.Random(seed)
    labels = [Label.NORMAL] * 80 + [Label.GAMBLING] * 15 + [Label.PORN]
    pages = [
        (f"family {n}", label) for n, label in enumerate(labels) for _ in range(dice.choice([1, 1, 1, 3]))
    ]
    return [Sample(n, Capture("", State.OK), *page) for n, page in enumerate(pages)]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_keeps_families_whole_and_each_label_to_its_share(seed):
    every = samples(seed)
    train, held = split(every, 0.2, seed)
    assert not {s.family for s in train} & {s.family for s in held}
    totals, counts = Counter(s.label for s in every), Counter(s.label for s in held)
    assert counts[Label.PORN] == 0
    assert all(abs(counts[label] - totals[label] / 5) <= 2 for label in (Label.NORMAL, Label.GAMBLING))


def test_folds_follow_the_seed_and_not_the_order():
    every = samples(0)
    assert deal(every, 5, 1) == deal(every[::-1], 5, 1)[::-1] != deal(every, 5, 2)
