"""Two weeks of invented results, with a case of everything that analysts look for."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from queueing import DEAD, GAMBLING, NORMAL, PAGE, Queue
from sqlalchemy import Connection

from sitesift.db import captures
from sitesift.db.tables import models
from sitesift.db.tallies import Stage
from sitesift.records import Document, Finding, Label

CASINO = replace(GAMBLING, scores={"html": {"normal": 0.05, "gambling": 0.95}, "ocr": None}, model="v1")
IN_PICTURES = replace(GAMBLING, scores={"html": {"normal": 0.9, "gambling": 0.1}})
CASINO_PAGE = replace(PAGE, document=Document("赌场\t\\N 'Lucky'"), ip="192.0.2.1")
SPAM = Finding("hidden_link", Label.GAMBLING, "slot", "https://new.example/", "off-screen")


def add_model(queue, version):
    added_at = datetime.fromtimestamp(queue.now, UTC)
    queue.do(Connection.execute, models.insert().values(version=version, recipe="default", added_at=added_at))


def write_history(engine):
    queue = Queue(engine)

    def redirected(url, final_url):
        queue.add(url)
        queue.do(captures.store_capture, *queue.claim(), replace(CASINO_PAGE, final_url=final_url), "direct")
        queue.finish(*queue.claim(stage=Stage.ANALYSE), CASINO)

    with pytest.MonkeyPatch.context() as patch:
        queue.stop_the_clock(patch)
        add_model(queue, "v1")
        queue.scan("https://casino.example/", NORMAL)
        queue.scan("https://gone.example/", CASINO)
        queue.now += 14 * 86400
        queue.scan("https://casino.example/", CASINO, CASINO_PAGE)
        queue.scan("https://gone.example/", capture=DEAD)
        queue.scan("https://banner.example/", IN_PICTURES, name="reports")
        queue.scan("https://doubtful.example/", replace(CASINO, needs_review=True, confidence=0.55))
        queue.scan("https://school.example/", replace(NORMAL, findings=(SPAM,)))
        queue.scan("https://school.example/slot/", CASINO)
        queue.scan("https://shared.example/~someone/", CASINO)
        queue.scan("https://saved.example/", CASINO, archive="digest")
        redirected("http://mirror.example/", "https://www.mirror.example/home")
        redirected("https://hijacked.example/", "https://casino.example/")
        queue.add("https://waiting.example/")
    return queue
