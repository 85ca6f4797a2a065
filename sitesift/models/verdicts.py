"""From what the views saw to a page's verdict."""

from collections.abc import Sequence

from sitesift.models import reasons
from sitesift.models.fusion import Odds, SeenPicture, pool
from sitesift.models.heads import sigmoid
from sitesift.models.rulings import Case
from sitesift.models.unlabelled import find_notice, is_a_front, why_no_label
from sitesift.records import Capture, Label, State, Verdict


def decide(capture: Capture, case: Case) -> Verdict:
    page, pictures, odds = case.page, case.pictures, case.odds
    lines = tuple(dict.fromkeys(line for picture in pictures for line in picture.lines))
    doubts = list(case.doubts())
    notice = find_notice(capture, page.whole, pictures)
    if unlabelled := why_no_label(capture, notice, odds, pictures):
        state, reason = unlabelled
        if not is_a_front(capture, state, pictures):
            return Verdict(state, tuple(dict.fromkeys((reason, *capture.notes))), ocr=lines)
        doubts.insert(0, f"its text is that of {reason}")
    else:
        doubts += notice.doubts(odds.label)

    findings = case.inspection.findings if odds.label is Label.NORMAL else ()
    why = [reasons.about_document(page, case.document), reasons.about_pictures(pictures)]
    if case.document.label is not odds.label:
        why.reverse()
    views = {
        "html": case.document,
        "ocr": _ocr_opinion(capture, case.text, pictures),
        "image": _image_opinion(pictures),
    }
    return Verdict(
        state=State.OK,
        reasons=(
            *reasons.about_findings(findings),
            *(reason for group in why for reason in group),
            *doubts,
            *(
                f"the {name} view had nothing to look at"
                for name, opinion in views.items()
                if opinion is None
            ),
            *capture.notes,
        ),
        label=odds.label,
        confidence=odds.confidence,
        needs_review=odds.doubtful or case.unproven or capture.cannot_prove(odds.label) or bool(doubts),
        scores={name: opinion.scores() if opinion else None for name, opinion in views.items()},
        findings=findings,
        ocr=lines,
    )


def _ocr_opinion(capture: Capture, text: Odds, pictures: Sequence[SeenPicture]) -> Odds | None:
    """What a visitor reads: the more suspicious of the page's text and its pictures' text."""
    opinions = [pool([p.words for p in pictures if p.words]), text if capture.document.visible_text else None]
    return max(filter(None, opinions), key=lambda odds: odds.bad, default=None)


def _image_opinion(pictures: Sequence[SeenPicture]) -> Odds | None:
    return pool([Odds(float(sigmoid(picture.look))) for picture in pictures if picture.look is not None])
