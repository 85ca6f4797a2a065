"""The table of sites, in which a URL is found by its hash."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from sitesift.db.bulk import among, insert_columns
from sitesift.db.storable import clean
from sitesift.db.tables import sites


class Wanted(NamedTuple):
    url: str
    host: str
    bare: bool
    archive: str


def find_sites(connection: Connection, urls: Sequence[str]) -> dict[str, int]:
    hashes = list(map(_hash_of, urls))
    found = _ids_by_hash(connection, among(connection, sites.c.url_hash, hashes))
    return {url: found[url_hash] for url, url_hash in zip(urls, hashes, strict=True) if url_hash in found}


def add_sites(connection: Connection, batch: Sequence[Wanted]) -> None:
    """Those that are new, with no job. The caller holds the lock "enqueue"."""
    known = find_sites(connection, [wanted.url for wanted in batch])
    insert_sites(connection, [wanted for wanted in batch if wanted.url not in known])


def insert_sites(connection: Connection, new: Sequence[Wanted]) -> dict[str, int]:
    """The caller holds the lock "enqueue", and knows that they are new. Gives the id of each URL."""
    if not new:
        return {}
    hashes = [_hash_of(wanted.url) for wanted in new]
    distinct = dict(zip(hashes, new, strict=True))
    last = connection.scalar(select(func.max(sites.c.id))) or 0
    urls = [clean(wanted.url) for wanted in distinct.values()]
    hosts = [clean(wanted.host) for wanted in distinct.values()]
    insert_columns(connection, sites, {"url_hash": list(distinct), "url": urls, "host": hosts})
    ids = _ids_by_hash(connection, sites.c.id > last)
    return {wanted.url: ids[url_hash] for wanted, url_hash in zip(new, hashes, strict=True)}


def _hash_of(url: str) -> bytes:
    return hashlib.blake2b(clean(url).encode(), digest_size=16).digest()


def _ids_by_hash(connection: Connection, which: ColumnElement[bool]) -> dict[bytes, int]:
    return dict(connection.execute(select(sites.c.url_hash, sites.c.id).where(which)).all())
