"""Puts the console together. A new page is a module with a router, and a template."""

import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from sqlalchemy import Engine
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from sitesift.exports.names import is_shared
from sitesift.settings import Settings
from sitesift.web import (
    adding,
    answers,
    api,
    captured,
    dashboard,
    downloads,
    exports,
    monitoring,
    review,
    sites,
)
from sitesift.web.classifiers import Classifiers
from sitesift.web.faults import HANDLERS
from sitesift.web.guard import Guard
from sitesift.web.pages import compile_templates
from sitesift.web.submissions import MAX_BYTES, Submissions

PAGES = (dashboard, adding, sites, captured, review, answers, downloads, exports, monitoring)
SHUTDOWN_SECONDS = 5


def create_app(engine: Engine, settings: Settings, host_names: Collection[str]) -> FastAPI:
    app = FastAPI(
        title="sitesift",
        version=version("sitesift"),
        openapi_url="/api/openapi.json",
        # FastAPI's own documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        exception_handlers=HANDLERS,
        form_limits={"max_part_size": MAX_BYTES},
    )
    app.state.engine, app.state.settings = engine, settings
    app.state.submissions, app.state.shelf = Submissions(), exports.Shelf()
    app.state.classifiers = Classifiers(settings)
    app.state.workers_stopped = None
    # Inside the guard: outside, it would replace the guard's answer to a large request with plain text.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)
    app.middleware("http")(Guard(settings.console_password, settings.export_token, host_names))
    app.mount("/static", StaticFiles(packages=[("sitesift.web", "static")]))
    app.include_router(api.router)
    for module in PAGES:
        app.include_router(module.router, include_in_schema=False)
    # The first page should not have to wait for these, or for the Public Suffix List.
    compile_templates()
    is_shared("example.com")
    return app


@contextmanager
def running(app: FastAPI, listener: socket.socket) -> Iterator[threading.Thread]:
    """In a thread, which leaves Ctrl-C and the workers to the main one."""
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
    )
    thread = threading.Thread(target=server.run, args=([listener],), name="console", daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join(SHUTDOWN_SECONDS + 1)
