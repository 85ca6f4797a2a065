"""Whether the browser has fonts. Without one for a script it draws boxes, in which OCR reads nothing."""

import logging
import shutil
import subprocess

from sitesift.errors import MissingPart

logger = logging.getLogger(__name__)

LANGUAGES = {"CJK": "zh-cn", "Thai": "th"}
INSTALL = "sudo apt-get install fontconfig fonts-noto-cjk fonts-noto-core"


def font_for(language: str) -> str | None:
    if not shutil.which("fc-list"):
        return None
    query = ["fc-list", "--format=%{family[0]}\n", f":lang={language}"]
    return min(subprocess.run(query, capture_output=True, errors="replace").stdout.splitlines(), default=None)


def require_a_font() -> None:
    """With none, text has no size, so every link seems hidden, and some pages crash their tab."""
    if _has_none():
        raise MissingPart("the browser has no fonts", INSTALL)


def warn_of_missing_fonts() -> None:
    missing = " or ".join(script for script, language in LANGUAGES.items() if not font_for(language))
    if missing and not _has_none():
        logger.warning("no %s font was found, so such text is drawn as boxes: run `%s`", missing, INSTALL)


def _has_none() -> bool:
    """The browser can have fonts on a system that lacks the program which lists them."""
    return bool(shutil.which("fc-list")) and not font_for("en")
