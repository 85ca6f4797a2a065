"""A published recipe gives the label. States and tampering, which the papers lack, are the starter's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sitesift.models import reasons
from sitesift.models.fusion import EXCUSED, LIKELY_LABEL, MAX_CONFIDENCE, Odds, SeenPicture
from sitesift.models.pictures import Screenshot
from sitesift.models.published.fusing import Fused
from sitesift.models.published.inputs import screen_text
from sitesift.models.published.views import NetworkView, Opinions, ask
from sitesift.models.rulings import VICTIM
from sitesift.models.tampering.inspector import Inspector
from sitesift.models.unlabelled import find_notice, is_a_front, why_no_label
from sitesift.models.views.html import PageText, read_pages
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import Capture, Label, State, Verdict

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

Scores = dict[str, dict[str, float] | None]


class PublishedJudge:
    def __init__(
        self,
        views: Mapping[str, NetworkView],
        fuse: Callable[[Opinions], Fused],
        labels: Sequence[Label],
        pretrained: Pretrained,
    ) -> None:
        self._views, self._fuse, self._labels, self._pretrained = views, fuse, labels, pretrained
        self._vocabulary = Vocabulary()
        self._inspector = Inspector.load(pretrained, self._vocabulary)

    def judge(self, captures: Sequence[Capture]) -> list[Verdict]:
        captures = [self._with_screen_lines(capture) for capture in captures]
        opinions = ask(self._views, captures)
        fused = self._fuse(opinions)
        captures = [_showing_its_text(capture) for capture in captures]
        pages = read_pages([c.document for c in captures], self._pretrained.text, self._vocabulary)
        verdicts = []
        for place, (capture, page) in enumerate(zip(captures, pages, strict=True)):
            scores = {name: self._named(rows[place].tolist()) for name, rows in opinions.items()}
            label, chances = self._labels[fused.choices[place]], self._named(fused.chances[place].tolist())
            verdict = self._decide(capture, page, label, chances, scores)
            lines = capture.screen_lines if capture.picture_lines is None else capture.picture_lines
            verdicts.append(replace(verdict, ocr=lines or (), screen_lines=capture.screen_lines))
        return verdicts

    def _with_screen_lines(self, capture: Capture) -> Capture:
        if capture.screen_lines is not None or not capture.screenshot:
            return capture
        lines = self._pretrained.ocr.read(Screenshot(capture).whole(), every_line=True)
        return replace(capture, screen_lines=tuple(lines))

    def _named(self, row: Sequence[float]) -> dict[str, float] | None:
        known = dict(zip(self._labels, row, strict=True))
        return {label.value: round(known.get(label, 0), 4) for label in Label} if any(row) else None

    def _decide(
        self, capture: Capture, page: PageText, label: Label, chances: dict[str, float] | None, scores: Scores
    ) -> Verdict:
        bad = 1 - chances[Label.NORMAL] if chances else 0
        odds = Odds(bad if label is Label.NORMAL else 1, label is Label.PORN, label is Label.ATTRACTION)
        crops = Screenshot(capture).pictures() if capture.screenshot else []
        pictures = [SeenPicture(crop, None, (), None, None, Odds(bad)) for crop in crops]
        notice = find_notice(capture, page.whole, pictures)
        # A network has an opinion even of a blank page, so that opinion cannot excuse one.
        unlabelled = why_no_label(capture, notice, Odds(0), pictures)
        if not chances or (unlabelled and not is_a_front(capture, unlabelled[0], pictures)):
            state, reason = unlabelled or (State.EMPTY, "no view of this model had anything to look at")
            return Verdict(state, tuple(dict.fromkeys((reason, *capture.notes))))

        inspection = self._inspector.inspect(capture, page, flagged=label is not Label.NORMAL)
        confidence, why = min(chances[label], MAX_CONFIDENCE), list(_about_views(scores))
        if text := screen_text(capture):
            why.append(f'the screenshot reads "{text[:120]}"')
        if not page.leaves_unproven(label):
            why += reasons.about_document(page, odds)
        perhaps_victim = bool(inspection.findings) and label is not Label.NORMAL
        doubtful = Odds(bad).doubtful or chances[label] < LIKELY_LABEL
        if perhaps_victim and inspection.victim:
            label, confidence, why = Label.NORMAL, 1 - EXCUSED, [*why, VICTIM]
        doubts = notice.doubts(label)
        return Verdict(
            state=State.OK,
            reasons=(*reasons.about_findings(inspection.findings), *why, *doubts, *capture.notes),
            label=label,
            confidence=confidence,
            needs_review=doubtful
            or perhaps_victim
            or capture.cannot_prove(label)
            or bool(unlabelled or doubts),
            scores=scores,
            findings=inspection.findings if label is Label.NORMAL else (),
        )


def _showing_its_text(capture: Capture) -> Capture:
    """An imported screenshot has no document, so what it shows is what OCR read."""
    shown = capture.document.visible_text or screen_text(capture)
    return replace(capture, document=replace(capture.document, visible_text=shown))


def _about_views(scores: Scores) -> Iterator[str]:
    for name, chances in scores.items():
        if chances:
            label = max(chances, key=chances.__getitem__)
            yield f"the {name} view says {label} ({chances[label]:.0%})"
        else:
            yield f"the {name} view had nothing to look at"
