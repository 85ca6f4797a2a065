"""The findings on a legitimate site that several profiles have visited, each with who was shown it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sitesift.crawler.urls import host_of
from sitesift.exports.names import owner_of
from sitesift.hosts import is_platform
from sitesift.records import Finding, Label, Profile, Subject
from sitesift.workers.comparing import REDIRECT, WHOLE_PAGE, Seen

MAX_CLOAKED_LINKS = 50


def find_spam(face: Seen, visits: Sequence[Seen]) -> tuple[Finding, ...]:
    """`face` is the site's own page. `seen_by` is set only if the site picks who gets the spam."""
    shown: dict[tuple[str, str], dict[Seen, Finding]] = {}
    for visit in visits:
        for finding in _findings_of(visit, face):
            shown.setdefault((finding.target, finding.text), {}).setdefault(visit, finding)
    # A phone's page may simply lack the part of the template that was hacked.
    spared = [
        visit
        for visit in visits
        if visit.is_normal and not visit.verdict.findings
        if visit is face or (visit.profile is not Profile.PHONE and visit.is_like(face))
    ]
    findings = []
    for by_visit in shown.values():
        finding = next(iter(by_visit.values()))
        replaced = any(visit.is_flagged for visit in by_visit)
        picks = replaced or not all(visit.has(finding) for visit in spared)
        findings.append(replace(finding, seen_by=", ".join(v.profile for v in by_visit) if picks else ""))
    return tuple(findings)


def _findings_of(visit: Seen, face: Seen) -> Iterator[Finding]:
    if visit.is_spam_beside(face):
        yield from _in_place_of(face, visit)
    elif visit.was_sent_to_spam or not visit.is_led_away_from(face):
        # A mobile layout folds away links that the desktop shows in plain sight.
        excusable = not face.verdict.findings
        yield from (each for each in visit.verdict.findings if not (excusable and face.has(each)))


def _in_place_of(face: Seen, visit: Seen) -> Iterator[Finding]:
    """What is on a flagged page, and not on the site's own."""
    document, subject = visit.capture.document, _subject_of(visit)
    title = document.title or document.visible_text[:200]
    if owner_of(visit.capture.final_url) != owner_of(face.capture.final_url):
        yield Finding(REDIRECT, subject, title, visit.capture.final_url, None, WHOLE_PAGE)
        return
    extra = {
        link.url: Finding("cloaked_link", subject, link.text, link.url, link.hidden, link.place)
        for link in document.links
        if link.offsite and link.url not in face.targets and not is_platform(host_of(link.url))
    }
    if not (extra and face.has_title_of(visit)):
        text = document.visible_text[:200] if face.has_title_of(visit) else title
        moved_to = "" if visit.capture.final_url == face.capture.final_url else visit.capture.final_url
        yield Finding("cloaked_page", subject, text, moved_to, None, WHOLE_PAGE)
    yield from list(extra.values())[:MAX_CLOAKED_LINKS]


def _subject_of(visit: Seen) -> Subject:
    """A link farm's is whichever of the two the views lean to."""
    views = [scores for scores in visit.verdict.scores.values() if scores]
    leans_to_porn = sum(scores[Label.PORN] - scores[Label.GAMBLING] for scores in views) > 0
    label = visit.verdict.label
    is_porn = leans_to_porn if label is Label.ATTRACTION else label is Label.PORN
    return Subject.PORN if is_porn else Subject.GAMBLING
