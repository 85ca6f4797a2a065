"""Comments, and the lines of blocklists: hosts files, Adblock and AdGuard filters, dnsmasq and Unbound."""

import re

from sitesift.crawler.lists.lines import entry_for, skipped
from sitesift.crawler.urls import is_ip
from sitesift.records import Entry

_SKIPPED = {
    "a comment": r"[#;]|!(?!\[)|//(?!\w)",
    "an Adblock header": r"\[(?:Adblock|AdGuard|uBlock)[^]]*\]$",
    "an Adblock exception": r"@@|\|[^$]*\$(?:.*,)?badfilter",
    "an Adblock cosmetic rule": r"[\w.,~*-]++(?:#[@?$%]*#|\$@?\$)",
    "an Adblock pattern, not an address": r"/[^/]|\|\|[^$^]+?\*[^$^]",
    "a rule or a code fence": r"[-=_*~]{3,}$|```",
}
_RULES = (
    r"\|\|(?P<adblock>[^\s$^|]++)|\|(?P<adblock_url>https?://[^\s$^|]++)(?=[$^]|\|?$)",
    r"(?:address|server|local)=/(?P<dnsmasq>\S*)/",
    r'local-zone:\s*"?(?P<unbound>[^\s"]+)',
    r"(?:0|0\.0\.0\.0|127\.\d+\.\d+\.\d+|255\.255\.255\.255|::[01]?|f[ef]\w\w::\S*)\s+(?P<hosts>[^#;\s][^#;]*)",
)
_REASONS = {f"skip{index}": reason for index, reason in enumerate(_SKIPPED)}
# One pattern, because every line of a plain list is tried against it.
_RULE = re.compile("|".join([*(f"(?P<{key}>{_SKIPPED[why]})" for key, why in _REASONS.items()), *_RULES]))
_THIS_MACHINE = re.compile(r"localhost(?:\.localdomain)?|local|broadcasthost|ip6-\w+|0\.0\.0\.0")


def read_rule(number: int, line: str) -> list[Entry]:
    """The entries of a comment or a blocklist's line; none for any other line."""
    match = _RULE.match(line)
    if not match:
        return [skipped(number, line, "a name for this machine")] if _THIS_MACHINE.fullmatch(line) else []
    kind = str(match.lastgroup)
    if kind in _REASONS:
        return [skipped(number, line, _REASONS[kind])]
    names = match[kind].split("/") if kind == "dnsmasq" else match[kind].rstrip("*").split()
    names = [name for name in names if not _THIS_MACHINE.fullmatch(name)]
    if kind == "hosts" and names and is_ip(names[0]):
        return []
    if not names:
        return [skipped(number, line, "a name for this machine")]
    return [entry_for(number, line if len(names) == 1 else name, name) for name in names]
