"""A console in this process, sites for it to show, and a browser."""

import json
import random
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO

import pytest
import urllib3
from PIL import Image, ImageDraw
from playwright.sync_api import expect, sync_playwright
from queueing import GAMBLING, Queue, words
from watching import as_answer

from sitesift.crawler.capture.browser import launch_options
from sitesift.db.captures import store_capture
from sitesift.db.tallies import Stage
from sitesift.records import Capture, Document, State
from sitesift.settings import load_settings
from sitesift.web.app import create_app, running
from sitesift.web.listener import address_of, listen
from sitesift.workers.mirrors import group_mirrors

expect.set_options(timeout=60_000)

SCORES = {"normal": 0.2, "gambling": 0.8, "porn": 0.0, "attraction": 0.0}
SURE = replace(GAMBLING, confidence=0.99, scores={"html": SCORES, "ocr": SCORES, "image": None})


def doubtful(confidence):
    return replace(SURE, confidence=confidence, needs_review=True)


def screenshot(seed):
    chance, image, packed = random.Random(seed), Image.new("RGB", (640, 400), "white"), BytesIO()
    for _ in range(12):
        x, y = chance.randrange(560), chance.randrange(340)
        ImageDraw.Draw(image).rectangle((x, y, x + 150, y + 90), tuple(chance.randbytes(3)))
    image.save(packed, "JPEG")
    return packed.getvalue()


def page_like(seed):
    """Pages of one seed are mirrors."""
    document = Document(words(seed, 3), visible_text=words(seed))
    return Capture("", State.OK, document=document, html="<p>Hi", screenshot=screenshot(seed))


class Console(Queue):
    def __init__(self, engine, address):
        super().__init__(engine)
        self.address = address.removesuffix("/")

    def show(self, site, verdict=SURE, capture=None, **order):
        """Scans SITE.example, or a URL, and returns the site's id."""
        url = site if "/" in site else f"https://{site}.example/"
        capture = capture or page_like(site)
        self.add(url, **order)
        (job,) = self.claim()
        self.do(store_capture, job, replace(capture, final_url=capture.final_url or url), "direct")
        for job in self.claim(stage=Stage.ANALYSE):
            self.finish(job, verdict)
        return self.sql(f"SELECT id FROM sites WHERE url = '{url}'")[0][0]

    def group(self):
        while group_mirrors(self.engine):
            pass

    def labels(self):
        """The label of each site that is not the model's."""
        rows = self.sql("SELECT host, label FROM labels JOIN sites ON sites.id = site_id WHERE is_current")
        return {host.removesuffix(".example"): label for host, label in rows}

    def ask(self, path, method="GET", **options):
        return urllib3.request(method, self.address + path, retries=False, **options)

    def get(self, path, **headers):
        return as_answer(self.ask(path, headers=headers))

    def post(self, path, headers=None, **fields):
        """Sends a form, and follows its redirect."""
        answer = as_answer(self.ask(path, "POST", fields=fields or {"": ""}, headers=headers))
        return self.get(answer.headers["Location"]) if answer.status == 303 else answer

    def api(self, path, body=None, status=200):
        answer = self.ask(f"/api/{path}", "GET" if body is None else "POST", json=body)
        assert answer.status == status, answer.data
        return json.loads(answer.data)


@contextmanager
def serving(engine, **settings):
    app = create_app(engine, load_settings(**settings), [])
    with listen("127.0.0.1", 0, None) as listener, running(app, listener):
        yield Console(engine, address_of(listener))


@pytest.fixture(name="console")
def console_fixture(engine):
    with serving(engine) as console:
        yield console


@pytest.fixture(name="browser", scope="module")
def browser_fixture():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**launch_options(load_settings()))


@pytest.fixture(name="page")
def page_fixture(browser):
    """It fails the test if a script fails, a dialog opens or the CSP has to refuse something."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert faults == []
