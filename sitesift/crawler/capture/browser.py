"""Where the browser is, and how it is started and locked down."""

import ctypes
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sitesift.crawler.capture.fonts import require_a_font
from sitesift.crawler.capture.scripts import source_of
from sitesift.errors import MissingPart, SitesiftError
from sitesift.settings import Settings

NAMES = ("chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Only Debian has the package, and an installed sitesift does not put `playwright` on the PATH.
INSTALL = (
    "sudo apt-get install chromium-headless-shell || "
    f"{shlex.quote(sys.executable)} -m playwright install --with-deps --only-shell chromium"
)
# Only these reach the browser, so that no password in our environment does.
ENVIRONMENT = (
    "PATH",
    "HOME",
    "LANG",
    "TZ",
    "TMPDIR",
    "FONTCONFIG_PATH",
    "FONTCONFIG_FILE",
    "LD_LIBRARY_PATH",
)
DRIVER_ENVIRONMENT = ("PLAYWRIGHT_BROWSERS_PATH", "PLAYWRIGHT_NODEJS_PATH", "XDG_CACHE_HOME")
ARGUMENTS = [
    # Names are resolved by the gate alone, and nothing may travel by UDP round it.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--block-new-web-contents",
    # A context holds no secrets, so all its frames can share a process and be read in one session.
    "--disable-site-isolation-trials",
    # A shared worker belongs to no tab, so it would tell the site that the browser is headless.
    "--disable-blink-features=AutomationControlled,SharedWorker",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
    # A page is laid out for an emulated screen. Only this much of it is drawn, until it is photographed.
    "--window-size=16,16",
    # Otherwise a large picture with decoding=async is left out of the first drawing: the screenshot.
    "--disable-checker-imaging",
    # A tab keeps its compositor from one document to the next. The other feature is Playwright's choice.
    "--enable-features=RenderDocument:level/crashed-frame,CDPScreenshotNewSurface",
    # A screenshot can then reach below the window without laying the page out twice more. The rest of this
    # flag is Playwright's, which it replaces: the visitor has a mouse.
    "--blink-settings=mainFrameClipsContent=false,"
    "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
]
# Playwright turns these protections off, to suit tests of one's own site.
UNWANTED_ARGUMENTS = ["--disable-popup-blocking", "--disable-ipc-flooding-protection"]
PREPARE_PAGE = source_of("prepare")


def find_browser(settings: Settings) -> Path | None:
    """None leaves it to Playwright, which looks in its own folder."""
    if settings.browser:
        if not (settings.browser.is_file() and os.access(settings.browser, os.X_OK)):
            raise SitesiftError(f"the browser setting, {settings.browser}, is not a program")
        return settings.browser
    return next((Path(found) for name in NAMES if (found := shutil.which(name))), None)


def is_sandboxed(settings: Settings) -> bool:
    """Chromium refuses to start its sandbox as root."""
    return settings.sandbox and os.geteuid() != 0


@contextmanager
def bare_environment() -> Iterator[None]:
    """Around the start of Playwright's driver, which takes a copy of `os.environ` and has no option for it.

    The process's own variables stay, since libpq may be reading them in another thread.
    """
    whole = os.environ
    os.environ = _variables(*ENVIRONMENT, *DRIVER_ENVIRONMENT)  # type: ignore[assignment]  # noqa: B003
    try:
        yield
    finally:
        os.environ = whole  # noqa: B003


def _variables(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def launch_options(settings: Settings) -> dict[str, Any]:
    try:
        ctypes.CDLL("libatomic.so.1")  # Small systems lack it, and no browser's package brings it.
    except OSError:
        raise MissingPart("Playwright needs libatomic.so.1", "sudo apt-get install libatomic1") from None
    require_a_font()
    path = find_browser(settings)
    return {
        "executable_path": str(path) if path else None,
        "chromium_sandbox": is_sandboxed(settings),
        "args": ARGUMENTS,
        "ignore_default_args": UNWANTED_ARGUMENTS,
        "env": _variables(*ENVIRONMENT),
        "handle_sigint": False,
    }


def launch_failure(error: Exception) -> SitesiftError:
    text = str(error)
    if "Executable doesn't exist" in text:
        return MissingPart("no browser was found", INSTALL)
    if "sandbox" in text.lower() and "--no-sandbox " not in text.partition("<launched>")[0]:
        return MissingPart(
            "the browser cannot start its sandbox. Allow unprivileged user namespaces, or on Debian",
            "sudo apt-get install chromium-sandbox",
        )
    return SitesiftError(f"the browser does not start: {text.partition('\n')[0]}")
