"""Flower, read-only and behind the console's password."""

import secrets
import socket
from base64 import b64encode
from typing import Any

from celery import Celery
from flower.app import Flower
from flower.options import default_options
from flower.urls import settings as flower_settings
from pydantic import SecretStr
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

from sitesift.web.access import ASK_FOR_PASSWORD, CHALLENGE, has_password

OPEN_PATHS = {"/healthcheck"}
TASKS_KEPT = 10_000
MAX_BODY_BYTES = 2**20


class _AskForPassword(RequestHandler):
    def check_xsrf_cookie(self) -> None:
        """Every request is refused, whatever its cookies."""

    def prepare(self) -> None:
        self.set_status(401)
        for name, value in CHALLENGE.items():
            self.set_header(name, value)
        self.finish(ASK_FOR_PASSWORD)


class GuardedFlower(Flower):
    """Flower's own login leaves /metrics open, and answers a password beyond ASCII with a traceback.

    So the password is checked here, and Flower is handed a random one in its place.
    """

    def __init__(self, celery: Celery, password: SecretStr) -> None:
        self._password = password
        self._login = f"sitesift:{secrets.token_hex()}"
        default_options.basic_auth = [self._login]
        default_options.read_only = True
        default_options.enable_events = False  # That is a command to the workers, which send them anyway.
        default_options.max_tasks = TASKS_KEPT
        super().__init__(options=default_options, capp=celery, **flower_settings)

    def find_handler(self, request: HTTPServerRequest, **options: Any) -> Any:
        if has_password(request.headers.get("Authorization", ""), self._password):
            request.headers["Authorization"] = f"Basic {b64encode(self._login.encode()).decode()}"
        elif request.path not in OPEN_PATHS:
            return self.get_handler_delegate(request, _AskForPassword)
        return super().find_handler(request, **options)

    def run(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        HTTPServer(self, max_body_size=MAX_BODY_BYTES).add_socket(listener)
        try:
            self.start()
        finally:
            self.stop()
