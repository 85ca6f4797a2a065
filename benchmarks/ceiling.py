"""Jobs a second, and bytes a page, when workers do all but the visit and the models' work."""

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any, cast

import psutil
from sqlalchemy import select

from benchmarks.cluster import Cluster, new_cluster
from benchmarks.corpus import argument_parser, load_corpus
from benchmarks.scale import write_list
from sitesift.db.captures import DOCUMENT, load_blob
from sitesift.db.engine import engine_for, open_database
from sitesift.db.tables import captures
from sitesift.records import Capture, Label, State, Verdict
from sitesift.settings import Settings
from sitesift.workers.analyse import Analysis
from sitesift.workers.child import Post
from sitesift.workers.crawl import CrawlPlan, QueueFeed
from sitesift.workers.crew import Crew
from sitesift.workers.dispatch import dispatching
from sitesift.workers.duty import serve
from sitesift.workers.shift import Shift

SECONDS = 30
URLS = 100_000
JOBS_PER_CLAIM = 4
VERDICT = Verdict(State.OK, ("no gambling or adult terms in the title or the text",), Label.NORMAL, 0.99)


class NoModels:
    device = "cpu"

    def judge(self, pages: Sequence[Capture]) -> list[Verdict]:
        return [VERDICT] * len(pages)


def analyse(stopping: Callable[[], bool], settings: Settings) -> None:
    with Shift(engine_for(settings), "analyse", None) as shift:
        serve("analyse", Analysis(shift, cast(Any, NoModels())).do_batch, stopping, settings)


def crawl(stopping: Callable[[], bool], settings: Settings, rendered: Path | None) -> None:
    pages = cycle(_stored_pages(rendered) if rendered else [Capture("", State.OK)])
    with Shift(engine_for(settings), "crawl", None) as shift:
        feed = QueueFeed(shift, CrawlPlan(), settings, stopping)
        while not stopping():
            jobs = feed.take(JOBS_PER_CLAIM)
            for job, page in zip(jobs, pages, strict=False):
                mark = secrets.token_hex(8)  # Content that was stored before would cost nothing.
                new = replace(page, html=page.html + mark, screenshot=page.screenshot + mark.encode())
                feed.captured(job, replace(new, document=replace(page.document, title=mark)))
            if not jobs:
                time.sleep(0.1)


def _stored_pages(home: Path) -> list[Capture]:
    with open_database(Settings(home=home)).connect() as connection:
        rows = connection.execute(select(captures).where(captures.c.html.is_not(None)).order_by("html"))
        return [
            Capture(
                row.final_url,
                State.OK,
                document=DOCUMENT.validate_json(load_blob(connection, row.document)),
                html=load_blob(connection, row.html).decode(),
                screenshot=load_blob(connection, row.screenshot),
            )
            for row in rows.all()
        ]


def gauges(cluster: Cluster, server: psutil.Process) -> dict[str, float]:
    def cpu_ms(*roots: psutil.Process) -> float:
        family = [process for root in roots for process in (root, *root.children())]
        return 1000 * sum(sum(process.cpu_times()[:4]) for process in family)

    tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
    return {
        "seconds": time.monotonic(),
        "pages": float(cluster.sql("SELECT sum(done) FROM queue_status")[0][0]),
        "stored": float(cluster.sql("SELECT count(*) FROM captures")[0][0]),
        "ms of PostgreSQL's CPU": cpu_ms(server),
        "ms of Redis's CPU": cpu_ms(psutil.Process(cluster.redis.process.pid)),
        "ms of the workers' CPU": cpu_ms(
            *(psutil.Process(pid) for (pid,) in cluster.sql("SELECT pid FROM workers"))
        ),
        "bytes of content": float(cluster.sql(f"{tables} WHERE relname = 'blobs'")[0][0]),
        "bytes of other rows": float(cluster.sql(f"{tables} WHERE relname NOT IN ('blobs', 'jobs')")[0][0]),
        "bytes of write-ahead log": float(cluster.sql("SELECT pg_current_wal_lsn() - '0/0'")[0][0]),
    }


def measure(name: str, rendered: Path | None) -> None:
    with new_cluster() as cluster:
        cluster.start("queue", "queue", write_list(cluster.folder / "urls.txt", URLS)).wait()
        settings, server = cluster.settings, psutil.Process(cluster.postgres.process.pid)
        posts = [Post("crawl", crawl, (settings, rendered)), Post("analyse", analyse, (settings,))] * 2
        with dispatching(cluster.engine, settings), Crew(cluster.engine, posts) as crew:
            while cluster.sql("SELECT sum(done) FROM queue_status")[0][0] < 300:
                crew.watch()
                time.sleep(0.5)
            before = gauges(cluster, server)
            time.sleep(SECONDS)
            change = {gauge: value - before[gauge] for gauge, value in gauges(cluster, server).items()}
    pages, stored = change.pop("pages"), change.pop("stored")
    print(f"{name}: {pages / change.pop('seconds'):.0f} jobs a second. For each:")
    for gauge, value in change.items():
        print(f"  {value / (stored if 'bytes' in gauge else pages):12,.2f} {gauge}", flush=True)


def main() -> None:
    given = argument_parser(__doc__).parse_args()
    load_corpus(given.data, given.cache)
    measure("Empty pages", None)
    measure("The corpus's pages", given.cache)


if __name__ == "__main__":
    main()
