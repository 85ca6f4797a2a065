"""Whether the browser has fonts. Without them it draws boxes, in which OCR reads nothing."""

import shutil
import subprocess
import sys

from sitesift.cli.output import say

CJK, THAI = "zh-cn", "th"
PACKAGES = {CJK: "fonts-noto-cjk", THAI: "fonts-noto-core"}


def font_for(language: str) -> str | None:
    if sys.platform == "darwin":
        return "the fonts of macOS"
    if not shutil.which("fc-list"):
        return None
    query = ["fc-list", "--format=%{family[0]}\n", f":lang={language}"]
    return min(subprocess.run(query, capture_output=True, errors="replace").stdout.splitlines(), default=None)


def install_command(language: str) -> str:
    return f"sudo apt-get install fontconfig {PACKAGES[language]}"


def warn_without_cjk_font() -> None:
    if not font_for(CJK):
        say(f"Warning: no CJK font was found, so OCR cannot read such text; run `{install_command(CJK)}`")
