"""What the queue's operations cost at a million URLs, beside their cost at a hundred thousand."""

import argparse
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from sqlalchemy import Connection, Engine, text

from benchmarks.cluster import Cluster, new_cluster
from benchmarks.running import run_sitesift
from sitesift.db.claims import Claim, claim
from sitesift.db.engine import open_database
from sitesift.db.status import read_status
from sitesift.db.tallies import Stage
from sitesift.db.transactions import transact
from sitesift.settings import Settings

REPEATS = 300
# Every URL gets an earlier result, as if the list were being scanned for the second time.
EARLIER_RESULTS = (
    """INSERT INTO captures (site_id, archive, list, route, scanned_at, final_url, state, notes, chain,
        passing, title)
    SELECT id, '', 'earlier', '', '2020-01-01', url, 'ok', '[]', '[]', false, host FROM sites""",
    """INSERT INTO verdicts (site_id, capture_id, is_current, judged_at, state, label, needs_review, tampered,
        scores, reasons, findings, ocr)
    SELECT site_id, id, true, scanned_at, 'ok', 'normal', false, false, '{}', '[]', '[]', '[]'
    FROM captures""",
    "ANALYZE",  # As autovacuum would have done during that scan.
)


def write_list(path: Path, count: int) -> Path:
    """Names in no order, which is the hard case for an index. None can be resolved."""
    draw = random.Random(count)
    forms = ("{}.invalid\n", "https://www.{}.invalid/\n", "http://{}.invalid/news/today.html?page=2\n")
    with path.open("w") as file:
        file.writelines(draw.choice(forms).format(f"{draw.getrandbits(56):x}") for _ in range(count))
    return path


@contextmanager
def filled(cluster: Cluster, kind: str, count: int) -> Iterator[Engine]:
    url = cluster.postgres.create_database() if kind == "postgresql" else None
    home = cluster.folder / f"{kind}-{count}"
    run = run_sitesift(
        "queue", write_list(cluster.folder / "urls.txt", count), home=home, database_url=url, rows=False
    )
    print(
        f"{kind}, {count:,} URLs: queued in {run.seconds:.1f} s and {run.peak_megabytes:.0f} MB", flush=True
    )
    engine = open_database(Settings.model_validate({"home": home, "database_url": url}))
    with engine.begin() as connection:
        for statement in EARLIER_RESULTS:
            connection.execute(text(statement))
    yield engine
    engine.dispose()


def operations(engine: Engine) -> dict[str, Callable[[Connection], object]]:
    with engine.connect() as connection:
        urls = connection.scalars(text("SELECT url FROM sites WHERE id % 97 = 0")).all()

    def look_up(connection: Connection) -> object:
        query = text("SELECT * FROM labelled_sites WHERE url = :url")
        return connection.execute(query, {"url": random.choice(urls)}).one()

    def claim_one(connection: Connection) -> object:
        (job,) = claim(connection, Claim("benchmark", Stage.CAPTURE, 1))
        return job

    return {"claim a job": claim_one, "status": read_status, "look up a site": look_up}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=("postgresql", "sqlite"), default="postgresql")
    parser.add_argument("--urls", type=int, default=1_000_000)
    given = parser.parse_args()
    with (
        new_cluster() as cluster,
        filled(cluster, given.database, given.urls // 10) as small,
        filled(cluster, given.database, given.urls) as large,
    ):
        works = {engine: operations(engine) for engine in (small, large)}
        for name in works[small]:
            times: dict[Engine, list[float]] = {small: [], large: []}
            for engine in (small, large) * REPEATS:  # By turns, so that both meet the same noise.
                started = time.perf_counter()
                transact(engine, works[engine][name])
                times[engine].append(time.perf_counter() - started)
            few, many = (1000 * median(each) for each in times.values())
            print(f"{name}: {few:.2f} ms, then {many:.2f} ms; ratio {many / few:.2f}")


if __name__ == "__main__":
    main()
