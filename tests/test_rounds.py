"""The rounds, with views whose votes are given, and the two policies."""

from collections import Counter

from sitesift.models.training.policies import as_published, guarded
from sitesift.models.training.rounds import Rounds, Vote
from sitesift.records import Capture, Label, Sample, State

NORMAL, GAMBLING, PORN, ATTRACTION = Label
VIEWS = ("html", "ocr", "image")


def vote(label, confidence=0.999, *, from_document=False):
    chances = dict.fromkeys(Label, 0.0) | {GAMBLING if label is NORMAL else NORMAL: 1 - confidence}
    return Vote(chances | {label: confidence}, from_document)


def page(number, label=None, family=None):
    return Sample(number, Capture("", State.OK), family or str(number), label)


class Scripted:
    def __init__(self, labels):
        self.labels, self.lessons = labels, []

    def learn(self, pseudo):
        self.lessons.append({sample.id: sample.label for sample in pseudo})

    def vote(self, samples):
        return [self.labels[s.id] and vote(self.labels[s.id]) for s in samples]


def started():
    """Pages 0 and 1 are for validation: ocr is right on both, html on one and image on none."""
    views = {
        "html": Scripted([NORMAL, NORMAL, GAMBLING, NORMAL, NORMAL]),
        "ocr": Scripted([NORMAL, GAMBLING, GAMBLING, GAMBLING, PORN]),
        "image": Scripted([PORN, PORN, None, NORMAL, GAMBLING]),
    }
    validation, pool = [page(0, NORMAL), page(1, GAMBLING)], [page(2), page(3), page(4)]
    rounds = Rounds(views, pool, validation, lambda _: [NORMAL, GAMBLING], as_published, lambda *_: None)
    rounds.start()
    return rounds, views


def test_in_mutual_assistance_each_view_learns_from_the_better_ones():
    rounds, views = started()
    rounds.assist(0.9, 1)
    assert views["ocr"].lessons == [{}]
    assert views["html"].lessons[1] == {2: GAMBLING, 3: GAMBLING, 4: PORN}
    assert views["image"].lessons[1] == {2: GAMBLING}


def test_assistance_stops_at_its_target_or_its_limit():
    rounds, _ = started()
    rounds.assist(0, 3)
    assert [one.phase for one in rounds.history] == ["labels"]
    rounds.assist(0.9, 3)
    assert [one.number for one in rounds.history] == [0, 1, 2, 3]


def test_tri_training_takes_the_majority_and_records_the_votes():
    rounds, views = started()
    rounds.tri_train(2)
    assert all(view.lessons[1:] == [{2: GAMBLING, 3: NORMAL}] * 2 for view in views.values())
    assert [(one.sample, one.round) for one in rounds.pseudo_labels] == [(2, 1), (3, 1), (2, 2), (3, 2)]
    assert rounds.pseudo_labels[0].votes == {
        "html": (GAMBLING, 0.999),
        "ocr": (GAMBLING, 0.999),
        "image": None,
    }
    assert rounds.history[1].taken == {GAMBLING: 1, NORMAL: 1}
    assert rounds.history[1].scores == {"html": 1 / 3, "ocr": 1, "image": 0, "fused": 1}


def taken(*votes, teachers=VIEWS):
    """The guarded policy's label for a page, in a pool that has enough of other labels to balance it."""
    others = [dict.fromkeys(VIEWS, vote(label)) for label in (NORMAL, PORN)]
    return guarded(
        [page(n) for n in range(3)], [dict(zip(VIEWS, votes, strict=True)), *others], teachers
    ).get(0)


def test_the_same_text_is_one_piece_of_evidence():
    text = vote(GAMBLING, 0.85, from_document=True)
    assert taken(text, text, None) is None
    assert taken(text, vote(GAMBLING, 0.85), None) is GAMBLING
    assert taken(vote(GAMBLING, from_document=True), text, None) is GAMBLING


def test_unsure_votes_give_nothing_however_many_agree():
    assert taken(*[vote(GAMBLING, 0.6)] * 3) is None
    assert taken(*[vote(NORMAL, 0.6)] * 3) is None


def test_a_page_is_not_normal_while_any_view_objects():
    assert taken(vote(NORMAL), vote(NORMAL), None, teachers=("html", "ocr")) is NORMAL
    assert taken(vote(NORMAL), vote(NORMAL), vote(GAMBLING, 0.7), teachers=("html", "ocr")) is None


def test_the_document_says_which_kind_of_bad_a_page_is():
    assert (
        taken(vote(ATTRACTION, from_document=True), None, vote(GAMBLING), teachers=VIEWS[::-1]) is ATTRACTION
    )


def test_labels_are_balanced_and_families_capped_surest_first():
    votes = [vote(NORMAL, 1 - n / 10_000) for n in range(100)] + [vote(GAMBLING)] * 20
    pool = [page(n, family="mirrors" if n >= 100 else None) for n in range(120)]
    chosen = guarded(pool, [dict.fromkeys(VIEWS, one) for one in votes], VIEWS)
    assert Counter(chosen.values()) == {GAMBLING: 3, NORMAL: 6}
    assert sorted(chosen)[:6] == list(range(6))


def test_a_rare_kind_gets_its_likeliest_pages_and_no_more_than_are_due():
    def bad(attraction):
        return Vote({NORMAL: 0, GAMBLING: 1 - attraction, PORN: 0, ATTRACTION: attraction}, True)

    votes = [*map(bad, (0.3, 0.45, 0.4, 0.3)), *[bad(0.1)] * 8, *[vote(NORMAL)] * 8]
    chosen = guarded([page(n) for n in range(20)], [dict.fromkeys(VIEWS, one) for one in votes], VIEWS)
    assert [chosen.get(place) for place in range(5)] == [None, ATTRACTION, ATTRACTION, None, GAMBLING]
