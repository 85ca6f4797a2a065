"""One verdict from the visits of all profiles. docs/cloaking.md has the rules as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import TYPE_CHECKING

from sitesift.exports.names import is_elsewhere
from sitesift.records import Capture, Document, Profile, State, Verdict
from sitesift.workers.cloaked_spam import find_spam
from sitesift.workers.comparing import VISITORS, Seen
from sitesift.workers.extras import PitchesOf, with_extras

if TYPE_CHECKING:
    from sitesift.workers.active import ActiveAnalyser

Visits = Mapping[Profile, Capture]


def judge_visits(analyser: ActiveAnalyser, groups: Sequence[tuple[str, Visits]]) -> list[Verdict]:
    """A verdict for each URL and its visits. The model sees them all in one batch."""
    pages = [each for _, visits in groups for each in visits.values() if _has_page(each)]
    verdicts = iter(analyser.judge(pages))
    results = []
    for url, visits in groups:
        seen = [
            Seen(profile, each, next(verdicts) if _has_page(each) else Verdict(each.state, each.notes))
            for profile, each in visits.items()
        ]
        results.append(compare(url, seen, analyser.pitches.read) if len(seen) > 1 else seen[0].verdict)
    return results


def _has_page(capture: Capture) -> bool:
    return bool(capture.screenshot) or capture.state is State.OK or capture.document != Document()


def compare(url: str, visits: Sequence[Seen], read: PitchesOf) -> Verdict:
    """The desktop's visit comes first."""
    at_home = [visit for visit in visits if _is_at_home(url, visit)]
    if plain := next((visit for visit in (*at_home, *visits) if visit.is_normal), None):
        visits = [with_extras(visit, plain, read) if visit.is_normal else visit for visit in visits]
    face = _true_face(url, visits)
    findings = find_spam(face, visits) if face.is_normal else ()
    is_victim = any(finding.seen_by for finding in findings)
    cloaked = is_victim or any(one.contradicts(other) for one, other in permutations(visits, 2))
    if is_victim:
        in_doubt = not face.is_person
    elif face.is_flagged:
        # A normal page at the address may be an operator's decoy, or all that is left of a victim.
        in_doubt = face is not visits[0] or (cloaked and bool(at_home))
    else:
        in_doubt = face.is_normal and (cloaked or any(visit.is_flagged for visit in visits))
    told = _who_saw_what(url, visits)
    if cloaked or in_doubt:
        others = (visit for visit in visits if visit is not face and visit.has_spam)
        why = {visit.verdict.reasons[0]: f"for {VISITORS[visit.profile]}, " for visit in others}
        reasons = [f"{'cloaked' if cloaked else 'not clearly cloaked'}: {told}"]
        reasons += [*(who + reason for reason, who in why.items()), *face.verdict.reasons]
    else:
        reasons = [*face.verdict.reasons, f"not cloaked: {told}"]
    return replace(
        face.verdict,
        reasons=tuple(reasons),
        needs_review=face.verdict.needs_review or in_doubt,
        findings=findings,
        model=next((visit.verdict.model for visit in visits if visit.verdict.model), None),
        cloaked=cloaked,
        visits={visit.profile: visit.verdict for visit in visits},
        profile=face.profile,
    )


def _true_face(url: str, visits: Sequence[Seen]) -> Seen:
    """The visit that shows what the site is: the desktop's, unless that was led astray or got nothing."""
    desktop = visits[0]
    flagged = [visit for visit in visits if visit.is_flagged]
    # Otherwise the normal page is somebody else's, as when an operator sends desktops to a search engine.
    is_on_the_way = all(visit.came_through(desktop.capture.final_url) for visit in flagged)
    if desktop.is_normal and is_on_the_way and not desktop.was_sent_to_spam:
        return desktop
    at_home = [visit for visit in visits if _is_at_home(url, visit)]
    # An operator may keep a decoy for crawlers. An intruder covers the site, or sends people away from it.
    hosted = [
        visit
        for visit in flagged
        if not (is_elsewhere(visit.capture.final_url, url) or any(map(visit.covers, at_home)))
    ]
    has_decoy = bool(flagged) and (desktop.is_fobbed_off or any(visit.is_person for visit in hosted))
    went_astray = desktop.capture.passing or is_elsewhere(desktop.destination, url)
    was_missed = desktop.verdict.label is None and went_astray
    if desktop not in hosted and (was_missed or any(visit.has_spam for visit in visits)):
        for visit in at_home:
            if visit.is_person or not has_decoy:
                return visit
    stand_ins = flagged + [visit for visit in visits if was_missed and visit.is_normal]
    return stand_ins[0] if stand_ins else desktop


def _is_at_home(url: str, visit: Seen) -> bool:
    return visit.is_normal and not is_elsewhere(visit.capture.final_url, url)


def _who_saw_what(url: str, visits: Sequence[Seen]) -> str:
    alike: dict[str, list[str]] = {}
    for visit in visits:
        alike.setdefault(_what(url, visit), []).append(VISITORS[visit.profile])
    return "; ".join(
        f"{'every visitor' if len(who) == len(visits) else ' and '.join(who)} got {what}"
        for what, who in alike.items()
    )


def _what(url: str, visit: Seen) -> str:
    capture, verdict = visit.capture, visit.verdict
    if visit.is_flagged:
        what = f"{'an' if verdict.label == 'attraction' else 'a'} {verdict.label} page"
        what += f' ("{capture.document.title[:80]}")' if capture.document.title else ""
    elif visit.was_sent_to_spam:
        what = "a spam page"
    elif visit.is_normal:
        what = f"a normal page{' with spam in it' if verdict.findings else ''}"
    else:
        what = f"no page ({f'HTTP {capture.status}' if (capture.status or 0) >= 400 else verdict.state})"
    if not is_elsewhere(visit.destination, url):
        return what
    return f"{what} {'that led on to' if capture.dead_end else 'at'} {visit.destination[:200]}"
