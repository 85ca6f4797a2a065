"""Measures `tampered` on the corpus's pages, as the real command captured them.

Each page is inspected with a headline model that never saw its family: one trained on `train` for `test`,
and five more by grouped cross-validation for `train`. The page heads are the starter's, which has seen
every page, so one row shows what is left if they flag all the hacked ones.
"""

from collections import defaultdict
from time import process_time

from benchmarks.corpus import Corpus, Row, argument_parser, load_corpus, render
from benchmarks.figures import print_flags
from benchmarks.headlines.accuracy import part_of
from benchmarks.headlines.starter import model_without
from sitesift.models.evaluation import Result
from sitesift.models.fusion import Odds
from sitesift.models.judging import unpack
from sitesift.models.modelfile import read_model
from sitesift.models.pretrained import Pretrained
from sitesift.models.rulings import Case
from sitesift.models.sights import Viewer
from sitesift.models.tampering.inspector import Inspector
from sitesift.models.verdicts import decide
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Label
from sitesift.settings import load_settings


class Measurement:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._vocabulary = corpus, Vocabulary()
        self._pretrained = Pretrained.load(load_settings(), 1)
        self._viewer = Viewer(unpack(read_model())[0], self._pretrained, self._vocabulary)
        self._results: dict[str, list[Result]] = defaultdict(list)
        self._excused: list[bool] = []
        self._seconds = 0.0

    def measure(self, part: str, captures: dict[str, Capture]) -> None:
        corpus = self._corpus
        rows = (*corpus.headlines, *corpus.pages, *corpus.texts)
        unseen = {row["group"] for row in rows if part_of(row) in ("test", part)}
        self._pretrained.promoted["headline"] = model_without(corpus.folder, unseen)
        inspector = Inspector.load(self._pretrained, self._vocabulary)
        for row in corpus.pages:
            if part_of(row) == part:
                self._judge(row, captures[row["url"]], inspector)

    def _judge(self, row: Row, capture: Capture, inspector: Inspector) -> None:
        (seen,) = self._viewer.see([capture])
        html, started = Odds.of(seen.document), process_time()
        inspection = inspector.inspect(capture, seen.page, flagged=html.label is not Label.NORMAL)
        self._seconds += process_time() - started
        case = Case(seen.page, inspection, html, Odds.of(seen.text), seen.pictures)
        marked = bool(decide(capture, case, self._viewer.model.words.find_notice).findings)
        if row["label"] != Label.NORMAL:
            self._excused.append(marked)
            return
        hacked = row["tampered"] == "yes"
        says = {
            "sitesift": marked,
            "if every hacked page were flagged": (
                inspector.inspect(capture, seen.page, flagged=True).victim if hacked else marked
            ),
            "baseline: any hidden link to another site": any(
                link.offsite and link.hidden for link in capture.document.links
            ),
            "baseline: one with a gambling or adult term": any(
                one.link.offsite and one.link.hidden for one in seen.page.spam
            ),
        }
        if hacked or row["hard"] == "yes":
            says["sitesift, of clean pages the hard ones alone"] = marked
        for name, said in says.items():
            truth, label = ("tampered" if yes else Label.NORMAL for yes in (hacked, said))
            self._results[name].append(Result(truth, label, None, row["group"], row["split"]))

    def report(self) -> None:
        for name, pooled in self._results.items():
            print(f"\n== {name}")
            print_flags("pooled", pooled, f1=False)
            print_flags("test", [result for result in pooled if result.split == "test"], f1=False)
        print(f"\nflagged sites taken for victims: {sum(self._excused)} of {len(self._excused)}")
        print(f"inspecting a page takes {1000 * self._seconds / len(self._corpus.pages):.1f} ms of CPU")


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    corpus = load_corpus(arguments.data, arguments.cache)
    captures, measurement = render(arguments.data / "pages", arguments.cache), Measurement(corpus)
    for part in sorted(set(map(part_of, corpus.pages))):
        measurement.measure(part, captures)
    measurement.report()


if __name__ == "__main__":
    main()
