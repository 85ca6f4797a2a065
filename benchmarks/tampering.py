"""Measures the search for planted spam, and the labels that it bears on, on the corpus's captured pages.

Each page is judged as `scan` judges it, by page heads and a headline model that never saw its family: those
trained on `train` for `test`, and five more by grouped cross-validation for `train`. The picture views are
left out, of training too, since the pages were saved without their pictures.
"""

from collections import defaultdict
from collections.abc import Iterator

from benchmarks.accuracy import PARTS, part_of, result_of
from benchmarks.corpus import Corpus, Row, argument_parser, load_corpus, render
from benchmarks.figures import print_flags, print_report
from benchmarks.headlines.accuracy import part_of as headline_part_of
from benchmarks.headlines.starter import model_without
from benchmarks.training import Remembering
from sitesift.models.evaluation import Result
from sitesift.models.fusion import Odds
from sitesift.models.model import Words
from sitesift.models.passages import Encoder
from sitesift.models.pretrained import Pretrained
from sitesift.models.rulings import Case
from sitesift.models.tampering.inspector import Inspector
from sitesift.models.training.words import train_words
from sitesift.models.verdicts import decide
from sitesift.models.views.html import read_pages
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Label, Verdict
from sitesift.settings import cores, load_settings


def inspectors(corpus: Corpus, pretrained: Pretrained) -> dict[str, Inspector]:
    """By the headline benchmark's parts, whose models it shares."""
    rows, loaded = (*corpus.headlines, *corpus.pages, *corpus.texts), {}
    for part in PARTS:
        unseen = {row["group"] for row in rows if headline_part_of(row) in ("test", part)}
        pretrained.promote({"headline": model_without(corpus.folder, unseen)})
        loaded[part] = Inspector.load(pretrained, Vocabulary())
    return loaded


def heads_without(part: str, corpus: Corpus, encoder: Encoder) -> Words:
    def in_training(row: Row) -> bool:
        return part_of(row) not in ("test", part)

    return train_words(corpus.examples(in_training), encoder).words


def judge(corpus: Corpus, captures: dict[str, Capture]) -> Iterator[tuple[Row, Case, Verdict]]:
    pretrained = Pretrained(load_settings(), cores())
    encoder, inspector_of = Remembering(pretrained.text), inspectors(corpus, pretrained)
    for part in PARTS:
        words = heads_without(part, corpus, encoder)
        rows = [row for row in corpus.pages if part_of(row) == part]
        pages = read_pages([captures[row["url"]].document for row in rows], encoder, Vocabulary())
        for row, page, document, text in zip(rows, pages, *words.judge(pages), strict=True):
            capture, html = captures[row["url"]], Odds.of(document)
            flagged = html.label is not Label.NORMAL
            inspection = inspector_of[headline_part_of(row)].inspect(capture, page, flagged=flagged)
            case = Case(page, inspection, html, Odds.of(text), ())
            yield row, case, decide(capture, case)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    corpus = load_corpus(arguments.data, arguments.cache)
    judged = list(judge(corpus, render(arguments.data / "pages", arguments.cache)))
    labels = [
        Result(r["label"], v.label, v.confidence, r["group"], r["split"], v.needs_review)
        for r, _, v in judged
    ]
    print_report("labels", labels)
    print_flags("excusing no victim", [result_of(row, {"label": case.html.label}) for row, case, _ in judged])
    results: dict[str, list[Result]] = defaultdict(list)
    for row, case, verdict in (one for one in judged if one[0]["label"] == Label.NORMAL):
        says = {
            "tampered": bool(verdict.findings),
            "the inspector alone": bool(case.inspection.findings),
            "baseline": any(one.link.offsite and one.link.hidden for one in case.page.spam),
        }
        for name, said in says.items():
            truth, label = ("tampered" if yes else "normal" for yes in (row["tampered"] == "yes", said))
            results[name].append(Result(truth, label, None, row["group"], row["split"]))
    print("\n== findings on normal pages")
    for name, pooled in results.items():
        print_flags(f"{name}, pooled", pooled, f1=False)
        print_flags(f"{name}, test", [result for result in pooled if result.split == "test"], f1=False)


if __name__ == "__main__":
    main()
