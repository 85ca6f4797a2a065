"""Puts the console together. A new page is a module with a router, and a template."""

import socket
from collections.abc import Collection

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from pydantic import SecretStr
from sqlalchemy import Engine

from sitesift.errors import SitesiftError
from sitesift.web import dashboard, monitoring
from sitesift.web.guard import Guard
from sitesift.web.pages import page

SHUTDOWN_SECONDS = 5


def create_app(engine: Engine, password: SecretStr | None, host_names: Collection[str]) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(openapi_url=None, exception_handlers={404: _not_found, SitesiftError: _unavailable})
    app.state.engine = engine
    app.middleware("http")(Guard(password, host_names))
    app.mount("/static", StaticFiles(packages=[("sitesift.web", "static")]))
    for module in (dashboard, monitoring):
        app.include_router(module.router)
    return app


def run_app(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    uvicorn.Server(config).run([listener])


async def _not_found(request: Request, error: Exception) -> Response:
    return page("error.html", 404, title="Not found", cause="There is no such page.", live=False)


async def _unavailable(request: Request, error: Exception) -> Response:
    return page("error.html", 503, title="Unavailable", cause=str(error), live=True)
