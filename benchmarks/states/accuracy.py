"""Counts the notices that get their state, and the sites that lose their label, by their words alone.

A head learns from `train`. It is scored there out of fold, then on `test` and on the written check sets.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpus import argument_parser, load_corpus
from sitesift.models.encoders import TextEncoder
from sitesift.models.states import KINDS, Notice
from sitesift.models.training.notice_examples import SITE, NoticeExample, read_notices, with_written
from sitesift.models.training.notices import read_examples, train_notices
from sitesift.settings import cores

CHECK_SETS = sorted(Path(__file__).parent.glob("*.tsv"))


def report(name: str, examples: Sequence[NoticeExample], answers: Sequence[Notice]) -> None:
    pairs = list(zip(examples, answers, strict=True))
    lost = [answer.sure for example, answer in pairs if example.kind == SITE]
    right = [answer.kind == example.kind for example, answer in pairs if example.kind != SITE and answer.sure]
    print(
        f"{name}: of {len(pairs) - len(lost)} notices, {len(right)} get a state, {sum(right)} the right one;"
        f" of {len(lost)} sites, {sum(lost)} lose their label"
    )


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    corpus, encoder = load_corpus(arguments.data, arguments.cache), TextEncoder("cpu", cores())
    train = corpus.notice_examples(lambda row: row["split"] == "train")
    head, logits = train_notices(with_written(train), encoder)
    answers = [Notice(list(KINDS)[np.argmax(row[1:])], "", row[0]) for row in logits[: len(train)]]
    report("train, out of fold", train, answers)
    unseen = {"test": corpus.notice_examples(lambda row: row["split"] == "test")}
    unseen |= {f"{path.name} (model-written)": read_notices(path) for path in CHECK_SETS}
    for name, examples in unseen.items():
        report(name, examples, list(map(head, read_examples(examples, encoder))))


if __name__ == "__main__":
    main()
