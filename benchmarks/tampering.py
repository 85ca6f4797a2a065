"""Measures `tampered` on the corpus's pages, as the real command captured them.

Each page is judged by page heads and a headline model that never saw its family: those trained on `train`
for `test`, and five more by grouped cross-validation for `train`.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from time import process_time

from benchmarks.accuracy import PARTS, part_of
from benchmarks.corpus import Corpus, Row, argument_parser, load_corpus, render
from benchmarks.figures import print_flags
from benchmarks.headlines.accuracy import part_of as headline_part_of
from benchmarks.headlines.starter import model_without
from benchmarks.training import remembering_pretrained
from sitesift.models.evaluation import Result
from sitesift.models.judging import AdaptedJudge
from sitesift.models.links import count_hosts, find_spam_links
from sitesift.models.model import Model
from sitesift.models.modelfile import read_model
from sitesift.models.pretrained import Pretrained
from sitesift.models.sights import Viewer
from sitesift.models.tampering.inspector import Inspection, Inspector
from sitesift.models.training.words import train_words
from sitesift.models.views.html import PageText
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Label, State


class TimedInspector(Inspector):
    seconds = 0.0

    def inspect(self, capture: Capture, page: PageText, *, flagged: bool) -> Inspection:
        started = process_time()
        inspection = super().inspect(capture, page, flagged=flagged)
        TimedInspector.seconds += process_time() - started
        return inspection


def page_model_without(part: str, corpus: Corpus, pretrained: Pretrained, cache: Path) -> Model:
    """The picture heads learn nothing from pages, so they stay the starter's."""

    def in_training(row: Row) -> bool:
        return part_of(row) not in ("test", part)

    path = cache / f"pages-without-{part}.safetensors"
    if not path.exists():
        trained = train_words(corpus.examples(in_training), corpus.notices(in_training), pretrained.text)
        replace(Model.from_arrays(read_model().arrays), words=trained.words).save(path)
    return Model.from_arrays(read_model(path).arrays)


def inspectors(corpus: Corpus, pretrained: Pretrained, vocabulary: Vocabulary) -> dict[str, Inspector]:
    """By the part left out. These are the headline benchmark's folds, whose models are kept on disk."""
    rows, by_part = (*corpus.headlines, *corpus.pages, *corpus.texts), {}
    for part in PARTS:
        unseen = {row["group"] for row in rows if headline_part_of(row) in ("test", part)}
        pretrained.promoted["headline"] = model_without(corpus.folder, unseen)
        by_part[part] = TimedInspector.load(pretrained, vocabulary)
    return dict(by_part)


def baselines(capture: Capture, vocabulary: Vocabulary) -> dict[str, bool]:
    hidden = [link for link in capture.document.links if link.offsite and link.hidden]
    return {
        "baseline: a hidden link to another site": bool(hidden),
        "baseline: one with a gambling or adult term": count_hosts(find_spam_links(hidden, vocabulary)) > 0,
    }


def marking(row: Row, marked: bool) -> Result:
    truth, said = ("tampered" if yes else "normal" for yes in (row["tampered"] == "yes", marked))
    return Result(truth, said, None, row["group"], row["split"])


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    corpus, captures = (
        load_corpus(arguments.data, arguments.cache),
        render(arguments.data / "pages", arguments.cache),
    )
    pretrained, vocabulary = remembering_pretrained(), Vocabulary()
    inspecting = inspectors(corpus, pretrained, vocabulary)
    results: dict[str, list[Result]] = defaultdict(list)
    for part in PARTS:
        print(f"Training without part {part}, then measuring on it", file=sys.stderr)
        viewer = Viewer(page_model_without(part, corpus, pretrained, arguments.cache), pretrained, vocabulary)
        for row in (row for row in corpus.pages if part_of(row) == part):
            capture = captures.get(row["url"]) or Capture(row["url"], State.EMPTY, ("it was not rendered",))
            (verdict,) = AdaptedJudge(viewer, None, inspecting[headline_part_of(row)]).judge([capture])
            results["page labels"].append(
                Result(row["label"], verdict.label, None, row["group"], row["split"])
            )
            marked = marking(row, bool(verdict.findings))
            if row["label"] != Label.NORMAL:
                results["flagged pages taken for victims"].append(marked)
                continue
            results["tampered"].append(marked)
            if row["hard"] == "yes" or row["tampered"] == "yes":
                results["tampered, against the hard pages alone"].append(marked)
            for name, says in baselines(capture, vocabulary).items():
                results[name].append(marking(row, says))
    mistaken = results.pop("flagged pages taken for victims")
    for name, pooled in results.items():
        print(f"\n== {name}")
        print_flags("pooled", pooled, f1=name == "page labels")
        print_flags("test", [result for result in pooled if result.split == "test"], f1=name == "page labels")
    print(f"\nbad pages taken for victims: {sum(result.flagged for result in mistaken)} of {len(mistaken)}")
    print(f"inspecting a page takes {1000 * TimedInspector.seconds / len(captures):.1f} ms of CPU")


if __name__ == "__main__":
    main()
