"""The evidence on one URL, as a zip to hand to a registrar, a host or a court."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection

from sitesift.db.captures import load_blob
from sitesift.db.exhibits import exhibit
from sitesift.db.results import result_of
from sitesift.db.visits import visits_in
from sitesift.errors import SitesiftError
from sitesift.exports.standing import standing_of
from sitesift.rows import as_text, to_json

# Named .html, the page would run its scripts at a double click.
CONTENTS = {"screenshot": "screenshot.jpg", "html": "page.html.txt"}
OF_A_VISIT = ("profile", "scanned_at", "final_url", "http_status", "chain", "title", "state", "label")
FACTS = {
    "url": "URL",
    "final_url": "Final URL",
    "title": "Title",
    "state": "State",
    "label": "Label",
    "label_origin": "Label given by",
    "confidence": "Confidence",
    "cloaked": "Cloaked",
    "needs_review": "Waits for review",
    "model": "Model",
    "ip": "IP address",
    "http_status": "HTTP status",
    "certificate_error": "Certificate fault",
    "archive": "From the archive",
    "scanned_at": "Captured",
    "judged_at": "Judged",
    "exported_at": "Exported",
}


def evidence_zip(connection: Connection, site_id: int) -> bytes:
    visit = exhibit(connection, site_id)
    if visit is None:
        raise SitesiftError("it has no result yet, so there is no evidence")
    visits = visits_in(connection, visit.visit_group)
    verdict = result_of(connection, visit.id) | {
        "judged_at": visit.judged_at,
        "exported_at": datetime.now(UTC),
        "is_current": visit.is_current,
        "purged": visit.purged,
        "profile": visit.profile,
        "visits": [{name: each._mapping[name] for name in OF_A_VISIT} for each in visits],
        "ocr": visit.ocr,
        "blocklists": [each._asdict() for each in standing_of(connection, site_id)],
    }
    stored = {name: visit._mapping[column] for column, name in CONTENTS.items()}
    for other in visits:
        if other.profile != visit.profile:
            stored |= {f"{other.profile}-{name}": other._mapping[column] for column, name in CONTENTS.items()}
    files = {name: content for name, key in stored.items() if key and (content := load_blob(connection, key))}
    for name, value in (("verdict.json", verdict), ("chain.json", verdict["chain"])):
        files[name] = json.dumps(json.loads(to_json(value)), indent=2).encode() + b"\n"
    files["report.txt"] = "".join(
        f"{line}\n" for line in _report(verdict, CONTENTS["html"] in files)
    ).encode()
    files["SHA256SUMS"] = "".join(f"{sha256(files[name]).hexdigest()}  {name}\n" for name in files).encode()
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _describe(finding: dict[str, Any]) -> str:
    details = {"": "kind", "hidden: ": "hidden", "place: ": "place", "shown only to: ": "seen_by"}
    told = "; ".join(words + finding[key] for words, key in details.items() if finding.get(key))
    return f"{finding['target']} ({finding['label']}): {finding['text']} [{told}]".lstrip()


def _report(verdict: dict[str, Any], has_html: bool) -> Iterator[str]:
    yield f"Evidence from sitesift {version('sitesift')}\n"
    yield from (f"{name + ':':19}{as_text(verdict[key])}" for key, name in FACTS.items() if verdict[key])
    notes = {
        "This is the last good visit. A later one gave no label.": not verdict["is_current"],
        "The screenshot and HTML have been purged.": verdict["purged"],
        "page.html.txt is the page after its scripts ran. Do not open it in a browser.": has_html,
        f"A file with no profile in its name is from the visit as {verdict['profile']}.": verdict["visits"],
        "Times are in UTC. `sha256sum -c SHA256SUMS` checks the files.": True,
    }
    sections = {
        "Reasons": verdict["reasons"],
        "Addresses on the way": [f"{hop['status'] or 'no answer'} {hop['url']}" for hop in verdict["chain"]],
        "Visits": [
            f"{each['profile']}: {each['label'] or each['state']} at {each['final_url']}"
            for each in verdict["visits"]
        ],
        "Findings": [_describe(each) for each in verdict["findings"]],
        "Blocklists": [
            f"{each['subject']}: {'listed' if each['listed'] else 'not listed'}, as {each['why']}"
            for each in verdict["blocklists"]
        ],
        "Notes": [note for note, applies in notes.items() if applies],
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from (f"- {as_text(line)}" for line in lines)
