"""Says why, in words that a person can check against the page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sitesift.models.fusion import Odds, SeenPicture
from sitesift.models.links import count_hosts
from sitesift.models.passages import Passage, size_of
from sitesift.models.views.html import PageText
from sitesift.models.vocabulary import Terms
from sitesift.records import Finding, Label

MAX_QUOTED = 5
SUBJECTS = {"gambling": "gambling", "porn": "adult"}
PLANTED = {
    "title": "its title advertises what the page has nothing of",
    "meta": "its meta tags advertise what the page has nothing of",
    "hidden_link": "it hides links",
    "hidden_frame": "it loads spam in a hidden frame",
    "visible_link": "it shows spam links that do not belong to it",
}


def about_document(page: PageText, odds: Odds) -> list[str]:
    if odds.label is Label.NORMAL:
        return [_harmless(page.whole)]
    reasons = [
        *(_subjects("the title or description", page.heading.terms) if page.titled else ()),
        *_subjects("the text", page.body_terms),
    ]
    if advertised := page.advertised:
        texts = Counter(one.link.text[:40] for one in advertised)
        share = f"{len(advertised)} of {page.link_count} links"
        links = f"{share} advertise {count_hosts(advertised)} other sites: {_quote(texts)}"
        reasons.insert(0 if odds.label is Label.ATTRACTION and len(advertised) > 5 else len(reasons), links)
    return [*(reasons or [_reads_like(page.whole, odds)]), *_manner(page.whole.terms, odds)]


def about_pictures(pictures: Sequence[SeenPicture]) -> list[str]:
    reasons = []
    for picture in sorted(pictures, key=lambda picture: -picture.odds.bad)[:3]:
        x, y, width, height = picture.crop.box
        adult = picture.odds.porn > 0.5 and not (picture.words and picture.words.bad > 0.5)
        likeness = "an adult picture" if adult else "a gambling advertisement"
        signs = [f"looks like {likeness}"] if picture.look and picture.look > 0 else []
        if picture.lines:
            signs.append(f'reads "{" ".join(line.text for line in picture.lines)[:120]}"')
        if picture.odds.bad >= 0.5 and signs:
            reasons.append(f"the {width}×{height} picture at ({x}, {y}) {' and '.join(signs)}")
    return reasons


def about_findings(findings: Sequence[Finding]) -> list[str]:
    reasons = []
    for kind, what in PLANTED.items():
        if found := [finding for finding in findings if finding.kind == kind]:
            ways = ", ".join(dict.fromkeys(finding.hidden for finding in found if finding.hidden))
            texts = Counter(finding.text[:40] or finding.target[:60] for finding in found)
            reasons.append(f"tampered with: {what}{f' ({ways})' if ways else ''}: {_quote(texts)}")
    return reasons


def _subjects(where: str, terms: Terms) -> Iterator[str]:
    for key in sorted(SUBJECTS, key=lambda key: -terms[key].total()):
        if terms[key]:
            yield f"{where} has {SUBJECTS[key]} terms: {_quote(terms[key])}"


def _manner(terms: Terms, odds: Odds) -> Iterator[str]:
    if odds.label is Label.ATTRACTION and terms["referral"]:
        yield f"it refers visitors on: {_quote(terms['referral'])}"
    elif terms["offer"]:
        yield f"it makes offers: {_quote(terms['offer'])}"


def _reads_like(text: Passage, odds: Odds) -> str:
    hints = f" ({_quote(text.terms['hint'])})" if text.terms["hint"] else ""
    return f'it reads like known {odds.label} pages{hints}: "{text.words[:100]}"'


def _harmless(text: Passage) -> str:
    mentioned = text.terms["gambling"] + text.terms["porn"]
    if not mentioned:
        return f"no gambling or adult terms in about {size_of(text.words):.0f} words of its own text"
    if text.terms["discussion"]:
        signs = _quote(text.terms["discussion"])
        return f"it mentions {_quote(mentioned)} as news, help or research does: {signs}"
    return f"it mentions {_quote(mentioned)}, but does not read as an offer"


def _quote(terms: Counter[str]) -> str:
    return ", ".join(f'"{term}"' for term, _ in terms.most_common(MAX_QUOTED))
