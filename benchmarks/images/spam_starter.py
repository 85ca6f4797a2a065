"""Rebuilds the spam starter from the whole corpus but the improved set, and the model-written texts."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from random import Random
from string import ascii_lowercase

import numpy as np

from benchmarks.images.corpus import argument_parser, pictures_in, remembering
from benchmarks.images.specimens import Specimen, collect
from sitesift.models.arrays import arrays_of
from sitesift.models.heads import Floats, Linear, NgramHead, Sparse
from sitesift.models.images.spam import SpamHeads, Witnesses
from sitesift.models.modelfile import to_bytes
from sitesift.models.ngrams import hashed_ngrams
from sitesift.models.passages import Passage
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks.spam import TASK
from sitesift.models.training.examples import written_rows
from sitesift.models.training.fitting import (
    Mask,
    fit_kernel,
    fit_linear,
    fit_ngrams,
    fit_stack,
    fold_of,
    out_of_fold,
)
from sitesift.models.wording import normalise

LOOK_STRENGTH, LETTERING_STRENGTH, SELLING_STRENGTH = 60, 20, 10
UNREAD = "retouched", "lettered"
"""These teach the look alone."""
COMPOSED = "paper", "caption", "overlay", *UNREAD
WEIGHTS = {"banners": 0.4} | dict.fromkeys(COMPOSED, 0.5)
# The join leans on the real mail, and on pitches that are hidden in photographs.
EMPHASIS = {("mail", True): 4, ("photograph", False): 4, ("overlay", True): 3}
GARBLED_SHARE = 0.12


def train_spam(specimens: Sequence[Specimen]) -> SpamHeads:
    def testimony(train: Mask, held: Mask) -> Floats:
        looks, texts, lines = zip(
            *((one.look, one.text, one.lines) for one in _pick(specimens, held)), strict=True
        )
        return _witnesses(_pick(specimens, train))(np.stack(looks), texts, lines)

    folds = np.array([fold_of(one.group) for one in specimens])
    spam, weights = _targets(specimens)
    weights *= [EMPHASIS.get((one.kind, one.spam), one.kind not in UNREAD) for one in specimens]
    together, _ = fit_stack(out_of_fold(folds, testimony), (spam, weights), folds, np.ones_like(weights))
    return SpamHeads(_witnesses(specimens), together)


def _look(specimens: Sequence[Specimen]) -> Linear:
    """Spam has no one look, so the kinds of picture are learnt instead."""
    looks, kinds = np.stack([one.look for one in specimens]), np.array([one.kind for one in specimens])
    spam, weights = _targets(specimens)
    plain, lettered = np.isin(kinds, ("photograph", "retouched")), np.isin(kinds, ("overlay", "lettered"))
    read = weights * ~np.isin(kinds, UNREAD)
    questions = [
        ((kinds == "mail", read), LOOK_STRENGTH),
        ((~plain, weights), LOOK_STRENGTH),
        ((lettered, weights * (plain | lettered)), LETTERING_STRENGTH),
        ((kinds == "screenshots", read), LOOK_STRENGTH),
        ((kinds == "paper", read), LOOK_STRENGTH),
        (((kinds == "banners") & spam, read), LOOK_STRENGTH),
    ]
    heads = [fit_linear(looks, *question, scale=False) for question in questions]
    return Linear(np.hstack([head.weights for head in heads]), np.hstack([head.bias for head in heads]))


def _witnesses(specimens: Sequence[Specimen]) -> Witnesses:
    worded = [one for one in specimens if one.text]
    texts, kinds = [one.text for one in worded if one.text], np.array([one.kind for one in worded])
    spam, weights = _targets(worded)
    meanings = np.stack([text.meaning for text in texts])
    # A screenshot may advertise or not.
    selling = spam | (kinds == "banners"), weights * (kinds != "screenshots")
    return Witnesses(
        _look(specimens),
        _ngrams(texts, spam, weights),
        fit_kernel(meanings, [(spam, weights)]),
        fit_linear(meanings, selling, SELLING_STRENGTH, scale=False),
    )


def _ngrams(texts: Sequence[Passage], spam: Mask, weights: Floats) -> NgramHead:
    pages, spam_pages = _written_pages()
    rows = [
        *((text.buckets, text.counts) for text in texts),
        *(_garbled(text.words) for text in texts),
        *(_garbled(_scrap(text.words)) for text in texts),
        *pages,
    ]
    targets = (
        np.concatenate([spam, spam, spam, spam_pages]),
        np.concatenate([weights, weights, ~spam, np.full(len(pages), 0.2)]),
    )
    return fit_ngrams(rows, [targets])


def _targets(specimens: Sequence[Specimen]) -> tuple[Mask, Floats]:
    """A campaign that was sent many times counts for little more than one that was sent once."""
    sizes = Counter((one.kind, one.group) for one in specimens if one.kind not in COMPOSED)
    weights = [WEIGHTS.get(one.kind, 1) * sizes.get((one.kind, one.group), 1) ** -0.5 for one in specimens]
    return np.array([one.spam for one in specimens]), np.array(weights, np.float32)


def _scrap(words: str) -> str:
    """As much as a sign or a watermark gives. Otherwise any few stray letters would count as a pitch."""
    dice, split = Random(words), words.split() or [words]
    start = dice.randrange(len(split))
    return " ".join(split[start : start + dice.randint(1, 4)])


@cache
def _garbled(words: str) -> Sparse:
    """As OCR reads lettering that is half lost in a photograph."""
    dice = Random(words)
    kept = " ".join(word for word in words.split() if dice.random() > 2 * GARBLED_SHARE) or words
    letters = (
        dice.choice(["", dice.choice(ascii_lowercase)]) if dice.random() < GARBLED_SHARE else c for c in kept
    )
    return hashed_ngrams("".join(letters))


@cache
def _written_pages() -> tuple[list[Sparse], list[bool]]:
    """The page starter's texts, for their many languages: ordinary pages, and gambling and adult banners."""
    rows = [row for _, row in written_rows() if (row["label"] == "normal") != (row["kind"] == "banner")]
    rows = [row for row in rows if row["kind"] in ("page", "plain", "banner")]
    ngrams = [hashed_ngrams(normalise(f"{row['title']} {row['body']}")) for row in rows]
    return ngrams, [row["kind"] == "banner" for row in rows]


def _pick(specimens: Sequence[Specimen], mask: Mask) -> list[Specimen]:
    return [specimens[place] for place in np.flatnonzero(mask)]


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    pretrained = remembering(arguments.cache)
    heads = train_spam(collect(pictures_in(arguments.data), arguments.data, arguments.fonts, pretrained))
    TASK.starter.write_bytes(to_bytes(ModelFile("default", arrays_of(heads), {"task": "spam"})))
    print(f"{TASK.starter.stat().st_size / 1e6:.1f} MB in {TASK.starter}")


if __name__ == "__main__":
    main()
