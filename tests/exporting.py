"""Builds a crawl's results without a crawler, and reads the exports of them."""

from dataclasses import replace
from datetime import timedelta

import pytest
from queueing import GAMBLING, NORMAL, PAGE, Queue

from sitesift.db import captures
from sitesift.db.allowed import add_allowed
from sitesift.db.engine import open_database
from sitesift.db.sites import find_sites
from sitesift.db.tables import metadata
from sitesift.db.tallies import Stage
from sitesift.exports.export import Export
from sitesift.exports.formats import FORMATS
from sitesift.exports.standing import standing_of
from sitesift.records import Capture, Finding, Hop, Label, Origin, State
from sitesift.settings import load_settings
from sitesift.workers.labelling import Labeller, wish_for

DAY = 86_400
QUEUED = "SELECT url FROM jobs JOIN sites ON sites.id = site_id ORDER BY url"
PORN = replace(GAMBLING, label=Label.PORN)
UNSURE = replace(GAMBLING, confidence=0.5, needs_review=True)
HACKED = replace(
    NORMAL, findings=(Finding("hidden_link", Label.GAMBLING, "slot", "https://x.example/", "tiny"),)
)


class Crawl(Queue):
    def visit(self, url, verdict=GAMBLING, *, to=(), page=PAGE, archive="", **fields):
        """`to` are the addresses that it redirects to, in turn. A verdict of None leaves it unjudged."""
        self.now += 1
        self.add(url, archive=archive, max_age=timedelta(0), run="test")
        (job,) = self.claim(stage=Stage.REPLAY if archive else Stage.CAPTURE, run="test")
        hops = tuple(Hop(hop, 200) for hop in (url, *to))
        fields = {"final_url": hops[-1].url, "chain": hops} | fields
        self.do(captures.store_capture, job, replace(page, **fields), "")
        for job in self.claim(stage=Stage.ANALYSE, run="test") if verdict else ():
            self.finish(job, verdict)

    def fail(self, url, state=State.DNS_ERROR, **fields):
        self.visit(url, page=Capture(url, state), **fields)

    def label(self, url, label):
        self.now += 1
        list(Labeller(self.engine, Origin.PERSON, "test", queue=False).grant([wish_for(url, label)]))

    def allow(self, name):
        self.do(add_allowed, name, "")

    def site(self, url):
        return self.do(find_sites, [url])[url]

    def standing(self, url):
        return self.do(standing_of, self.site(url))

    def export(self, name="domains", labels=()):
        return "".join(FORMATS[name].write(Export(self.engine, labels)))

    def listed(self):
        return set(self.export().split())

    def column(self, query):
        return [value for (value,) in self.sql(query)]


_databases = {}


@pytest.fixture(name="crawl", params=["sqlite", "postgresql"])
def crawl_fixture(request, tmp_path_factory, monkeypatch):
    """An empty database of each kind in turn. To empty one is quicker than to make one."""
    if request.param not in _databases:
        _databases[request.param] = (
            f"sqlite:///{tmp_path_factory.mktemp('crawl')}/sitesift.db"
            if request.param == "sqlite"
            else request.getfixturevalue("new_postgresql_database")()
        )
    monkeypatch.setenv("SITESIFT_DATABASE_URL", _databases[request.param])
    crawl = Crawl(open_database(load_settings()))
    crawl.do(lambda connection: [connection.execute(each.delete()) for each in metadata.sorted_tables[::-1]])
    crawl.stop_the_clock(monkeypatch)
    yield crawl
    crawl.engine.dispose()


on_sqlite = pytest.mark.parametrize("crawl", ["sqlite"], indirect=True)


def twins(*hosts):
    return {name for host in hosts for name in (host, f"www.{host}")}
