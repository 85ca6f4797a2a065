"""Fills an empty database with invented, scanned sites, by SQL. A site's id decides all that it holds."""

import hashlib
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from io import BytesIO
from itertools import accumulate, batched
from pathlib import Path

from PIL import Image
from sqlalchemy import Connection, Engine, insert, select, text

from scripts.servers import Postgres
from sitesift.db import trigrams
from sitesift.db.engine import open_database
from sitesift.db.shelf import register_starter
from sitesift.db.sites import Wanted, add_sites
from sitesift.db.tables import blobs, sites
from sitesift.db.transactions import moment
from sitesift.demo.banner import draw_banner
from sitesift.settings import Settings
from sitesift.workers.crawl import route_of

WORDS = (
    *("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "haven", "iris"),
    *("jade", "koi", "lotus", "maple", "nova", "otter", "pine", "quay"),
)
TITLES = (
    "Slots and live casino",
    "Bakery and café",
    "Town library",
    "在线博彩 娱乐城",
    "Garden news",
    "Погода",
)
LISTS = 20
# Of each 100 sites. The others are normal.
RESULTS = {"dns_error": 15, "parked": 8, "timeout": 2, "gambling": 14, "attraction": 4, "porn": 3}
LABELS = "('normal', 'gambling', 'attraction', 'porn')"
HACKED_EVERY = 215
# Sites are judged at this interval, and the last one now.
SECONDS_APART = 0.25
TIME = {
    "sqlite": "strftime('%Y-%m-%d %H:%M:%f000', :start, (id * :apart) || ' seconds')",
    "postgresql": "CAST(:start AS timestamptz) + id * :apart * interval '1 second'",
}


def url_of(number: int) -> str:
    host = f"{'www.' * (number % 5 == 0)}{WORDS[number % 17]}{number * 2654435761 % 2**32:x}.example"
    return f"https://{host}/{'news/today.html' * (number % 11 == 0)}"


@contextmanager
def filled(folder: Path, kind: str, count: int) -> Iterator[str]:
    """Yields the URL of a database in this folder, which is filled unless it was before."""
    (folder := folder.absolute() / kind).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        url = f"sqlite:///{folder}/sitesift.db"
        if kind == "postgresql":
            url = stack.enter_context(Postgres(folder, password="benchmark")).url()
        engine = open_database(Settings.model_validate({"database_url": url}))
        with engine.connect() as connection:
            is_empty = connection.scalar(select(sites.c.id).limit(1)) is None
        if is_empty:
            _fill(engine, count)
        engine.dispose()
        yield url


def _fill(engine: Engine, count: int) -> None:
    on_server = engine.dialect.name == "postgresql"
    with engine.begin() as connection:
        if on_server:  # It is quicker to check no foreign keys, and to build this index afterwards.
            connection.exec_driver_sql("SET LOCAL session_replication_role = replica")
            connection.exec_driver_sql("SET LOCAL maintenance_work_mem = '512MB'")
            connection.exec_driver_sql(f"DROP INDEX {trigrams.INDEX}")
        for numbers in batched(range(1, count + 1), 25_000, strict=False):
            add_sites(connection, [Wanted(url, url.split("/")[2], False, "") for url in map(url_of, numbers)])
        register_starter(connection, "starter-invented", "starter")
        values = _contents(connection) | {
            "start": str(moment(connection) - timedelta(seconds=count * SECONDS_APART)),
            "apart": SECONDS_APART,
            "route": route_of(Settings()),  # Or a scan would try the failures again.
        }
        for statement in _statements(connection.dialect.name, count):
            connection.execute(text(statement), values)
        if on_server:
            trigrams.create_index(connection)
    if on_server:  # As autovacuum would have done meanwhile.
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


def _contents(connection: Connection) -> dict[str, object]:
    screenshot = BytesIO()
    Image.open(BytesIO(draw_banner())).convert("RGB").resize((1280, 1600)).save(screenshot, "JPEG")
    contents = {"document": b"{}", "html": b"<p>An invented page", "screenshot": screenshot.getvalue()}
    hashes = {name: hashlib.sha256(content).digest() for name, content in contents.items()}
    rows = [{"sha256": hashes[name], "deflated": zlib.compress(contents[name])} for name in contents]
    connection.execute(insert(blobs), rows)
    return dict(hashes)


def _statements(dialect: str, count: int) -> tuple[str, ...]:
    ends = zip(RESULTS, accumulate(RESULTS.values()), strict=True)
    result = " ".join(f"WHEN id * 37 % 100 < {end} THEN '{name}'" for name, end in ends)
    title = " ".join(f"WHEN {place} THEN '{words}'" for place, words in enumerate(TITLES))
    planned = f"(SELECT *, CASE {result} ELSE 'normal' END AS result FROM {{}}) AS planned".format
    ok, bad = f"result IN {LABELS}", "result IN ('gambling', 'attraction', 'porn')"
    json = "CAST({} AS jsonb)".format if dialect == "postgresql" else str
    chain = json("""'[{"url": "' || url || '", "status": 200}]'""")
    scores = '{"normal": 0.1, "gambling": 0.8, "porn": 0.05, "attraction": 0.05}'
    finding = '{"kind": "hidden_link", "label": "gambling", "text": "slots", "target": "https://a.example/"}'
    tampered = f"result = 'normal' AND id % {HACKED_EVERY} = 0"
    findings = json(f"""CASE WHEN {tampered} THEN '[{finding[:-1]}, "hidden": null}}]' ELSE '[]' END""")
    return (
        f"""INSERT INTO captures (site_id, archive, list, route, scanned_at, final_url, state, notes,
            status, ip, chain, passing, title, document, html, screenshot)
        SELECT id, '', 'list-' || ((id - 1) * {LISTS} / {count}), :route, {TIME[dialect]}, url,
            CASE WHEN {ok} THEN 'ok' ELSE result END, '[]', 200, '192.0.2.' || (id % 250), {chain}, false,
            CASE WHEN {ok} THEN CASE id % {len(TITLES)} {title} END || ' ' || (id % 9973) ELSE '' END,
            CASE WHEN {ok} THEN :document END, CASE WHEN {ok} THEN :html END,
            CASE WHEN {ok} THEN :screenshot END
        FROM {planned("sites")} ORDER BY id""",
        # A tenth of the flagged sites are one group of mirrors, and the others are in small groups.
        f"""INSERT INTO verdicts (site_id, capture_id, is_current, judged_at, state, label, confidence,
            needs_review, tampered, scores, reasons, findings, ocr, model, followed, mirror_group)
        SELECT site_id, id, true, scanned_at, state, CASE WHEN {ok} THEN result END,
            CASE WHEN {ok} THEN CASE WHEN id % 13 = 0 THEN 0.5 ELSE 0.9 END + id % 997 / 10000.0 END,
            {ok} AND id % 13 = 0, {tampered}, '{{"html": {scores}, "ocr": {scores}, "image": null}}',
            '["its title and text are invented", "the image view had nothing to look at"]', {findings}, '[]',
            CASE WHEN {ok} THEN 'starter-invented' END, true,
            CASE WHEN NOT {bad} THEN 0 WHEN id / 100 % 10 = 0 THEN 1 ELSE 2 + id / 500 * 100 + id % 100 END
        FROM {planned("captures")} ORDER BY id""",
        # Each flagged or hacked site links to three of the first hundred.
        """INSERT INTO leads (site_id, target, owner, kind, text, outcome, depth, seen_at)
        SELECT site_id, url, host, 'link', 'slots', 'followed', 1, judged_at
        FROM verdicts JOIN sites ON sites.id BETWEEN site_id % 98 + 1 AND site_id % 98 + 3
        WHERE label <> 'normal' OR tampered""",
        """INSERT INTO tallies (list, stage, result, shard, count)
        SELECT list, 'done', coalesce(label, verdicts.state), 0, count(*)
        FROM verdicts JOIN captures ON captures.id = capture_id GROUP BY 1, 3""",
    )
