"""Finds the marks of a break-in on a normal page: hidden links to gambling and porn sites."""

from collections.abc import Sequence

from sitesift.models.links import SpamLink, count_hosts
from sitesift.models.views.html import PageText
from sitesift.records import Finding

MAX_FINDINGS = 100
# Menus, tabs and carousels hide honest links in these ways too.
ORDINARY_WAYS = {"not displayed", "invisible", "transparent", "clipped", "in a hidden frame"}


def find_tampering(spam: Sequence[SpamLink], *, on_topic: bool) -> tuple[Finding, ...]:
    """A page that is `on_topic`, as a help service's is, has good cause to link to the subject."""
    hidden = [one for one in spam if one.link.offsite and one.link.hidden]
    telling = any(one.jargon or one.link.hidden not in ORDINARY_WAYS for one in hidden)
    if not telling and (on_topic or count_hosts(hidden) < 3):
        return ()
    findings = (
        Finding("hidden_link", one.label, one.link.text, one.link.url, one.link.hidden) for one in hidden
    )
    return tuple(dict.fromkeys(findings))[:MAX_FINDINGS]


def is_victim(page: PageText, findings: Sequence[Finding]) -> bool:
    """A link farm shows its links. An intruder hides most of them, and leaves the page's own text alone."""
    own_terms = page.body_terms["gambling"] or page.body_terms["porn"]
    return len(findings) > len(page.advertised) and not own_terms
