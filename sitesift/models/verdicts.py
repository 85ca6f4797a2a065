"""From what the views saw to a page's verdict."""

from collections.abc import Sequence
from dataclasses import replace

from sitesift.models import reasons
from sitesift.models.fusion import EXCUSED, Odds, SeenPicture, fuse, pool
from sitesift.models.heads import sigmoid
from sitesift.models.passages import size_of
from sitesift.models.states import NoticeHead
from sitesift.models.tampering import find_tampering, is_victim
from sitesift.models.unlabelled import is_a_front, why_no_label
from sitesift.models.views.html import PageText
from sitesift.records import Capture, Label, State, Verdict

# Beside this many harmless words, bad pictures or links may be an intruder's or an advertiser's.
OWN_SUBJECT = 60


def decide(
    capture: Capture,
    page: PageText,
    document: Odds,
    text: Odds,
    pictures: Sequence[SeenPicture],
    find_notice: NoticeHead,
) -> Verdict:
    """`document` is the html view's opinion, and `text` is that of the page's own words alone."""
    has_own_subject = text.bad < 0.5 and size_of(page.whole.words) >= OWN_SUBJECT
    findings = find_tampering(page.spam, on_topic=page.on_topic)
    if document.label is Label.ATTRACTION and is_victim(page, findings):
        document = replace(document, bad=EXCUSED)
    excused = page.on_topic or (bool(findings) and has_own_subject)
    odds = fuse(document, pool([picture.odds for picture in pictures]), excused=excused)
    lines = tuple(dict.fromkeys(line for picture in pictures for line in picture.lines))
    unlabelled = why_no_label(capture, page.whole, odds, pictures, find_notice)
    if unlabelled and not is_a_front(capture, unlabelled[0], pictures):
        state, reason = unlabelled
        return Verdict(state, tuple(dict.fromkeys((reason, *capture.notes))), ocr=lines)

    findings = findings if odds.label is Label.NORMAL else ()
    why = [reasons.about_document(page, document), reasons.about_pictures(pictures)]
    if document.label is not odds.label:
        why.reverse()
    if unlabelled:
        why.append([f"its text is that of {unlabelled[1]}"])
    reports = page.discussion > 0 and document.label is Label.NORMAL
    perhaps_victim = odds.label is not Label.NORMAL and (has_own_subject or reports)
    if perhaps_victim:
        why.append(["its own text is harmless, so it may be hacked or only carry advertisements"])
    unproven = odds is document and page.leaves_unproven(odds.label)
    views = {
        "html": document,
        "ocr": _ocr_opinion(capture, text, pictures),
        "image": _image_opinion(pictures),
    }
    why.append(
        [f"the {name} view had nothing to look at" for name, opinion in views.items() if opinion is None]
    )
    return Verdict(
        state=State.OK,
        reasons=(
            *reasons.about_findings(findings),
            *(reason for group in why for reason in group),
            *capture.notes,
        ),
        label=odds.label,
        confidence=odds.confidence,
        needs_review=odds.doubtful or perhaps_victim or unproven or bool(unlabelled),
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
