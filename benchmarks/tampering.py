"""Measures the search for planted spam on the corpus's normal pages, as the real command captured them.

Each page is inspected with a headline model that never saw its family: one trained on `train` for `test`,
and five more by grouped cross-validation for `train`. The page model has no part in it, so a hacked page
that it flags, and that is not excused as a victim, is counted here and not by `scan`.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.corpus import argument_parser, load_corpus, render
from benchmarks.figures import print_flags
from benchmarks.headlines.accuracy import part_of
from benchmarks.headlines.starter import model_without
from sitesift.models.evaluation import Result
from sitesift.models.heads import Floats
from sitesift.models.pretrained import Pretrained
from sitesift.models.tampering.inspector import Inspector
from sitesift.models.views.html import read_pages
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Label
from sitesift.settings import load_settings


class NoEncoder:
    """The inspector reads no meaning vectors."""

    def encode(self, texts: Sequence[str]) -> Floats:
        return np.zeros((len(texts), 1), np.float32)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    corpus = load_corpus(arguments.data, arguments.cache)
    captures = render(arguments.data / "pages", arguments.cache)
    pretrained, vocabulary = Pretrained(load_settings(), 1), Vocabulary()
    rows = (*corpus.headlines, *corpus.pages, *corpus.texts)
    results: dict[str, list[Result]] = defaultdict(list)
    for part in sorted(set(map(part_of, corpus.pages))):
        unseen = {row["group"] for row in rows if part_of(row) in ("test", part)}
        pretrained.promoted["headline"] = model_without(corpus.folder, unseen)
        inspector = Inspector.load(pretrained, vocabulary)
        for row in (row for row in corpus.pages if part_of(row) == part and row["label"] == Label.NORMAL):
            capture = captures[row["url"]]
            (page,) = read_pages([capture.document], NoEncoder(), vocabulary)
            says = {
                "sitesift": bool(inspector.inspect(capture, page, flagged=False).findings),
                "baseline": any(one.link.offsite and one.link.hidden for one in page.spam),
            }
            for name, said in says.items():
                truth, label = ("tampered" if yes else "normal" for yes in (row["tampered"] == "yes", said))
                results[name].append(Result(truth, label, None, row["group"], row["split"]))
    for name, pooled in results.items():
        print_flags(f"{name}, pooled", pooled, f1=False)
        print_flags(f"{name}, test", [result for result in pooled if result.split == "test"], f1=False)


if __name__ == "__main__":
    main()
