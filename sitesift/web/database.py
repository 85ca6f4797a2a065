"""The database for a request, which cannot wait for it as a worker does."""

from collections.abc import Callable

from fastapi import Request
from sqlalchemy import Connection, Engine, select
from sqlalchemy.exc import DBAPIError

from sitesift.db.transactions import cause_of, transact
from sitesift.errors import SitesiftError


def read[T](request: Request, query: Callable[[Connection], T], *, retry: bool = True) -> T:
    try:
        with request.app.state.engine.connect() as connection:
            return query(connection)
    except DBAPIError as error:
        if retry and error.connection_invalidated:  # It dated from before a restart.
            return read(request, query, retry=False)
        raise SitesiftError(f"the database does not answer: {cause_of(error)}") from None


def answering_engine(request: Request) -> Engine:
    """For work that would wait ten minutes for a database that is away."""
    read(request, lambda connection: connection.scalar(select(1)))
    engine: Engine = request.app.state.engine
    return engine


def write[T](request: Request, work: Callable[[Connection], T]) -> T:
    return transact(answering_engine(request), work)
