"""A page saved from a browser, with the assets in its folder."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sitesift.crawler.archives.recorded import MAX_BODY_BYTES, Response, with_charset
from sitesift.records import Entry, Outcome

HOST = "saved-page.invalid"
PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")

# A page's scripts can read whatever is served, and it may have been saved among private documents.
_TYPES = (
    dict.fromkeys(PAGE_SUFFIXES, "text/html")
    | dict.fromkeys((".js", ".mjs"), "text/javascript")
    | dict.fromkeys((".jpg", ".jpeg", ".jfif"), "image/jpeg")
    | {f".{kind}": f"image/{kind}" for kind in ("png", "apng", "gif", "webp", "avif", "bmp")}
    | {f".{kind}": f"font/{kind}" for kind in ("woff", "woff2", "ttf", "otf")}
    | {f".{kind}": f"video/{kind}" for kind in ("mp4", "webm")}
    | {".css": "text/css", ".svg": "image/svg+xml", ".ico": "image/x-icon"}
)
_PATH = re.compile(r"://[^/]*/*([^?]*)")
# Chrome saves app.js as app.js.download, with that word in the user's language.
_RENAMED_SCRIPT = re.compile(r"(?<=\.js)\.(download|descarga|unduh|[^.]*[^\x00-\x7f][^.]*)$")


class SavedPage:
    def __init__(self, path: Path) -> None:
        self._path = path.parent.resolve() / path.name
        self._fault: str | None = None
        digest = hashlib.sha256(os.fsencode(self._path) + b"\0")
        try:
            with self._path.open("rb") as file:
                digest.update(file.read(MAX_BODY_BYTES))
                if file.read(1):
                    self._fault = f"the saved page is over {MAX_BODY_BYTES >> 20} MB"
        except OSError as error:
            self._fault = f"cannot read the saved page: {error.strerror}"
        self.key = digest.hexdigest()

    @property
    def hosts(self) -> Mapping[str, str | None]:
        return {HOST: None}

    def entries(self) -> Iterator[Entry]:
        name = os.fsencode(self._path).decode(errors="replace")
        if self._fault:
            yield Entry(1, name, Outcome.REJECTED, reason=self._fault, archive=self.key)
        else:
            yield Entry(1, name, Outcome.QUEUED, self._path.as_uri(), archive=self.key)

    def browser_url(self, url: str) -> str:
        return f"http://{HOST}/{quote(os.fsencode(self._path.name))}"

    def fetch(self, url: str) -> Response | None:
        name = os.fsdecode(unquote_to_bytes(_PATH.findall(url)[0]))
        path = self._path if name == self._path.name else self._asset(name)
        if path is None or not (content_type := _type_of(path)):
            return None
        with path.open("rb") as file:
            body = file.read(MAX_BODY_BYTES)
        return Response(200, [("Content-Type", with_charset(content_type, body))], body)

    def _asset(self, name: str) -> Path | None:
        folder = self._path.parent
        try:
            path = (folder / name).resolve(strict=True)
            parts = (*path.relative_to(folder).parts, *Path(name).parts)
        except OSError, ValueError, RuntimeError:  # The last is for a loop of links.
            return None
        return path if path.is_file() and not any(part.startswith(".") for part in parts) else None


def _type_of(path: Path) -> str | None:
    _, dot, extension = _RENAMED_SCRIPT.sub("", path.name.lower()).rpartition(".")
    return _TYPES.get(dot + extension)
