"""Trains the default recipe: from a lesson to a model file."""

import random
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from safetensors.numpy import load_file

from sitesift.models.adaptation import MARKS, PREFIX, Adaptation
from sitesift.models.arrays import arrays_of
from sitesift.models.evidence import UNLIKELY, Evidence, gather
from sitesift.models.judging import unpack
from sitesift.models.model import STARTER, Model
from sitesift.models.recipes.base import Lesson, ModelFile, Progress, Trained
from sitesift.models.sights import Viewer
from sitesift.models.training.classroom import Classroom
from sitesift.models.training.composing import with_written
from sitesift.models.training.policies import MAX_PER_FAMILY, guarded
from sitesift.models.training.rounds import Policy, Rounds
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Sample, State

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

REHEARSED = 400
PAGES_PER_BATCH = 16
TARGET_ACCURACY, MAX_ASSISTANCE = 0.95, 1
_BAD_BIASES = ("glance.bias", "picture.bias", "calibration.bias", "porn.bias")


def adapt(
    lesson: Lesson,
    pretrained: Pretrained,
    progress: Progress,
    policy: Policy | None,
    without: Collection[str],
) -> Trained:
    starter, earlier = unpack(lesson.base) if lesson.base else (_blank(), None)
    pretrained.start_torch()
    viewer = Viewer(starter, pretrained, Vocabulary(without))
    dice = random.Random(lesson.seed)
    labelled, pool = dice.sample(lesson.labelled, len(lesson.labelled)), _pool(lesson, dice)
    written = dice.sample(with_written((), without), REHEARSED) if starter.picture.weights.any() else []
    rehearsed = [Capture("", State.OK, document=example.document) for example in written]
    samples = [*labelled, *pool]
    evidence = _read([*(sample.capture for sample in samples), *rehearsed], viewer, progress)
    start = _inherit(earlier or Adaptation.empty(), labelled)
    classroom = Classroom(samples, evidence[: len(samples)], evidence[len(samples) :], start, lesson.seed)
    rounds = Rounds(classroom.views, pool, labelled, classroom.fuse, policy or guarded, progress)
    rounds.start()
    rounds.assist(TARGET_ACCURACY, MAX_ASSISTANCE)
    rounds.tri_train(lesson.rounds)
    model = ModelFile("default", arrays_of(starter) | arrays_of(classroom.adaptation(), PREFIX))
    return Trained(model, rounds.history, rounds.pseudo_labels)


def _blank() -> Model:
    """A starter that thinks every page unlikely to be bad."""
    arrays = load_file(STARTER)
    for name, array in arrays.items():
        if array.dtype.kind == "f":
            arrays[name] = np.full_like(array, UNLIKELY if name.endswith(_BAD_BIASES) else 0)
    return Model.from_arrays(arrays)


def _pool(lesson: Lesson, dice: random.Random) -> list[Sample]:
    """A round takes few pages of one family, so no more are read."""
    seen: Counter[str] = Counter()
    pool = []
    for sample in dice.sample(lesson.unlabelled, len(lesson.unlabelled)) if lesson.rounds else ():
        seen[sample.family] += 1
        if seen[sample.family] <= 2 * MAX_PER_FAMILY and sample.capture.state is State.OK:
            pool.append(replace(sample, label=None))
    return pool


def _read(captures: Sequence[Capture], viewer: Viewer, progress: Progress) -> list[Evidence]:
    evidence: list[Evidence] = []
    for start in range(0, len(captures), PAGES_PER_BATCH):
        evidence += gather(viewer.see(captures[start : start + PAGES_PER_BATCH]), viewer.pretrained.image)
        progress("reading pages", len(evidence), len(captures))
    return evidence


def _inherit(earlier: Adaptation, labelled: Sequence[Sample]) -> Adaptation:
    """What was learnt from pages that are here again is learnt anew, so that no label counts twice."""
    marks = np.unique([zlib.crc32(s.capture.final_url.encode(errors="replace")) for s in labelled]).astype(
        np.uint32
    )
    gone = 1 - np.isin(np.unique(earlier.marks), marks).mean()
    inherited = earlier.inherited.plus(earlier.own, gone)
    return replace(Adaptation.empty(), inherited=inherited, marks=np.resize(marks, MARKS))
