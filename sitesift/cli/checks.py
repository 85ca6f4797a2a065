"""The checks of `sitesift doctor`. Each returns what it found, or raises."""

import asyncio
import io
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import sync_playwright

from sitesift.crawler.capture import fonts
from sitesift.crawler.capture.browser import (
    INSTALL,
    bare_environment,
    is_sandboxed,
    launch_failure,
    launch_options,
)
from sitesift.crawler.egress.proxy import Proxy
from sitesift.crawler.egress.resolver import Resolver
from sitesift.db.engine import database_url, describe, open_database
from sitesift.errors import MissingPart, SitesiftError
from sitesift.models.device import choose_device, first_line, loading_libraries
from sitesift.models.weights import DOWNLOAD, HUB_MODELS, OCR_MODELS, download_weights, missing_weights
from sitesift.settings import Settings
from sitesift.workers.broker import celery_app, check_broker
from sitesift.workers.duty import in_cluster

NETWORK_SECONDS = 6
BROWSER_MS = 60_000


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    fix: str | None = None
    needed: bool = True


def run_checks(load_settings: Callable[[], Settings], download: bool) -> Iterator[Check]:
    try:
        settings = load_settings()
    except SitesiftError as error:
        yield Check("settings", False, f"{error}. The other checks need valid settings")
        return
    changed = [name for name in Settings.model_fields if name in settings.model_fields_set]
    yield Check("settings", True, f"set: {', '.join(changed)}" if changed else "the defaults")

    def attempt(name: str, probe: Callable[[Settings], str], fix: str, needed: bool = True) -> Check:
        try:
            return Check(name, True, probe(settings))
        except MissingPart as error:
            return Check(name, False, error.cause, error.command, needed)
        except Exception as error:  # A broken part may fail in any way, and the others are still checked.
            return Check(name, False, first_line(error), fix, needed)

    yield attempt("home", _home, "export SITESIFT_HOME=WRITABLE_FOLDER")
    reset_database = "export SITESIFT_DATABASE_URL=postgresql://USER:PASSWORD@HOST/NAME"
    yield attempt(
        "database", _database, reset_database if settings.database_url else "export SITESIFT_HOME=NEW_FOLDER"
    )
    if settings.broker_url:
        yield attempt("broker", _broker, "export SITESIFT_BROKER_URL=redis://:PASSWORD@HOST:6379/0")
    yield attempt("browser", _browser, "export SITESIFT_BROWSER=PROGRAM" if settings.browser else INSTALL)
    for script, language in fonts.LANGUAGES.items():
        yield attempt(f"{script.lower()} font", partial(_font, language), fonts.INSTALL, needed=False)
    yield (weights := attempt("weights", partial(_weights, download), DOWNLOAD))
    yield attempt("device", _device, "export SITESIFT_DEVICE=cpu")
    if weights.ok:
        delete = shlex.join(["rm", "-r", *(str(model.location(settings.ocr_dir)) for model in OCR_MODELS)])
        yield attempt("ocr", _ocr, f"{delete} && {DOWNLOAD}")
    if settings.proxy:
        yield attempt(
            "proxy", partial(_proxy, settings.proxy.get_secret_value()), "export SITESIFT_PROXY=URL"
        )
    if settings.resolver:
        yield attempt("resolver", _resolver, "export SITESIFT_RESOLVER=ADDRESS")


def _home(settings: Settings) -> str:
    try:
        settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryFile(dir=settings.home, buffering=0) as file:
            file.write(b"sitesift")
    except OSError as error:
        raise SitesiftError(f"cannot write in the folder {settings.home}: {error.strerror}") from None
    return f"{settings.home}, {shutil.disk_usage(settings.home).free / 1e9:,.1f} GB free"


def _database(settings: Settings) -> str:
    open_database(settings).dispose()
    return describe(database_url(settings))


def _broker(settings: Settings) -> str:
    in_cluster(settings)
    return check_broker(celery_app(settings))


def _browser(settings: Settings) -> str:
    options = launch_options(settings)
    try:
        with bare_environment(), sync_playwright() as playwright:
            browser = playwright.chromium.launch(**options, timeout=BROWSER_MS)
            page = browser.new_page()
            page.set_content("<script>document.documentElement.style.background = 'blue'</script>")
            screenshot, version = page.screenshot(timeout=BROWSER_MS), browser.version
    except Exception as error:  # A driver that does not start raises the bare class.
        raise launch_failure(error) from error
    if Image.open(io.BytesIO(screenshot)).convert("RGB").getpixel((9, 9)) != (0, 0, 255):
        raise SitesiftError("the browser starts, but does not draw a test page")
    why_off = "running as root" if settings.sandbox else "the sandbox setting is false"
    return f"Chromium {version}; sandbox {'on' if is_sandboxed(settings) else f'off: {why_off}'}"


def _font(language: str, _: Settings) -> str:
    if not (font := fonts.font_for(language)):
        raise SitesiftError("none found: such text is drawn as boxes")
    return font


def _weights(download: bool, settings: Settings) -> str:
    if download:
        download_weights(settings.ocr_dir)
    if missing := missing_weights(settings.ocr_dir):
        raise SitesiftError(f"missing: {', '.join(missing)}")
    return f"all {len(HUB_MODELS) + len(OCR_MODELS)} models are on disk"


def _device(settings: Settings) -> str:
    if choose_device(settings.device) == "cpu":
        return "CPU, as set" if settings.device == "cpu" else "CPU: no GPU was found"
    with loading_libraries():
        import onnxruntime
        import torch
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        return f"{torch.cuda.get_device_name()}, for analysis and training"
    return f"{torch.cuda.get_device_name()}; OCR and the encoders cannot use it without onnxruntime-gpu"


def _ocr(settings: Settings) -> str:
    from sitesift.models.ocr import Ocr

    picture = Image.new("RGB", (320, 96), "white")
    ImageDraw.Draw(picture).text((24, 24), "Welcome", "black", ImageFont.load_default(40))
    if [line.text for line in Ocr(settings.device, 1, settings.ocr_dir).read(picture)] != ["Welcome"]:
        raise SitesiftError("the OCR models load, but misread a test picture")
    return "reads a test picture"


def _proxy(url: str, _: Settings) -> str:
    asyncio.run(Proxy(url, NETWORK_SECONDS).check())
    return f"{url.rpartition('@')[2]} accepts connections; no login was tried"


def _resolver(settings: Settings) -> str:
    resolver = Resolver(settings.resolver, NETWORK_SECONDS)
    asyncio.run(resolver.check())
    return f"{resolver.name} answers"
