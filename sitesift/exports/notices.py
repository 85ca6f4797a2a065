"""A notice for each hacked site: plain text, with no address that a mail program would turn into a link."""

import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined

from sitesift.errors import SitesiftError
from sitesift.exports.files import write_file
from sitesift.exports.victims import Victim
from sitesift.logs import printable

SUFFIX = ".notice.txt"
MAX_FINDINGS, MAX_QUOTED = 15, 300
KINDS = {
    "hidden_link": "A hidden link",
    "hidden_frame": "A hidden frame",
    "visible_link": "A visible link",
    "title": "A changed page title",
    "meta": "A changed description or keywords",
    "cloaked_link": "A link that only some visitors get",
    "cloaked_text": "Words that only some visitors get",
    "cloaked_page": "Another page in place of yours",
    "cloaked_redirect": "A redirect to another site",
}
SUBJECTS = {"gambling": "gambling", "porn": "pornography"}
VISITORS = {
    "desktop": "desktop browsers",
    "phone": "phones that come from a search engine",
    "crawler": "search engines' crawlers",
}
_SCHEME = re.compile(r"(?i)(?<=h)tt(?=ps?:)|(?<=f)t(?=ps?:)")
# Browsers take the wide full stops for dots too.
_DOT = re.compile(r"(?<=[\w-])(?:\.(?=\w)|[。．｡](?=[A-Za-z0-9]))")


def defang(text: str) -> str:
    return _DOT.sub("[.]", _SCHEME.sub(lambda found: "x" * len(found[0]), text))


def _as_text(value: object) -> str:
    text = str(value)
    return printable(defang(text[:MAX_QUOTED])) + "…" * (len(text) > MAX_QUOTED)


_templates = Environment(
    loader=PackageLoader("sitesift.exports", "."),
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def notice_for(victim: Victim) -> str:
    findings = [finding for each in victim.findings.values() for finding in each]
    return _templates.get_template("notice.txt").render(
        victim=victim,
        site=_without_folder(victim.name),
        without_folder=_without_folder,
        subjects=sorted({SUBJECTS.get(each["label"], "other spam") for each in findings}),
        seen_by={who for each in findings for who in re.findall(r"\w+", each.get("seen_by", ""))},
        is_plain=not all(each.get("seen_by") for each in findings),
        KINDS=KINDS,
        SUBJECTS=SUBJECTS,
        VISITORS=VISITORS,
        MAX_FINDINGS=MAX_FINDINGS,
    )


def _without_folder(address: str) -> str:
    """Where the sender keeps a saved page is nobody else's business."""
    return unquote(address.rpartition("/")[2]) if address.startswith(("/", "file:")) else address


def file_name(victim: Victim) -> str:
    """A name that had to be changed gets a digest, so that no two sites share a file."""
    safe = re.sub(r"[^a-z0-9.-]+|^[.-]+", "_", _without_folder(victim.name).lower())[:120] or "_"
    digest = "" if safe == victim.name else f"-{sha256(victim.name.encode()).hexdigest()[:8]}"
    return safe + digest + SUFFIX


def write_folder(folder: Path, victims: Iterable[Victim]) -> list[str]:
    """Changes no file that is there. Returns the names of the notices that are not of this export."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        present = {_write_beside(folder / file_name(each), notice_for(each).encode()) for each in victims}
        return sorted(path.name for path in folder.glob(f"*{SUFFIX}") if path not in present)
    except OSError as error:
        raise SitesiftError(f"cannot write the notices to {folder}: {error.strerror}") from None


def _write_beside(first: Path, notice: bytes) -> Path:
    """An earlier notice may have been edited, or be the record of what was sent."""
    path, number = first, 1
    while path.exists() and path.read_bytes() != notice:
        number += 1
        path = first.with_name(f"{first.name.removesuffix(SUFFIX)}_{number}{SUFFIX}")
    if not path.exists():
        write_file(path, [notice])
    return path
