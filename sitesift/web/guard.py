"""What every request to the console passes, and what every answer carries."""

from collections.abc import Collection
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import SecretStr
from starlette.middleware.base import RequestResponseEndpoint

from sitesift.web.access import (
    ASK_FOR_PASSWORD,
    CHALLENGE,
    has_password,
    is_from_another_site,
    is_our_host,
    is_secret,
)
from sitesift.web.faults import refuse_if_too_large

OPEN_PATHS = {"/healthz"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    # With no-referrer, the Origin of our own forms would be null.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    password: SecretStr | None
    export_token: SecretStr | None
    host_names: Collection[str]

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._refusal(request) or refuse_if_too_large(request) or await call_next(request)
        if request.scope["path"].startswith("/static/"):
            response.headers["Cache-Control"] = "no-cache"
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _refusal(self, request: Request) -> Response | None:
        # Not `request.url`, which is built from the Host header.
        if request.scope["path"] in OPEN_PATHS:
            return None
        if not is_our_host(request.headers.get("Host", ""), self.host_names):
            return PlainTextResponse("Unknown host name. If it is yours, serve with --allow-host NAME.", 400)
        follows_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        if is_from_another_site(request.headers) and not follows_link:
            return PlainTextResponse("Another website may not use the console.", 403)
        authorization = request.headers.get("Authorization", "")
        if self.password and has_password(authorization, self.password):
            return None
        if (token := self.export_token) and _reads_an_export(request):
            given = request.query_params.get("token", "").encode()
            if is_secret(given, token) or has_password(authorization, token):
                return None
            return PlainTextResponse("Give the export token.", 401, CHALLENGE)
        return PlainTextResponse(ASK_FOR_PASSWORD, 401, CHALLENGE) if self.password else None


def _reads_an_export(request: Request) -> bool:
    return request.method in ("GET", "HEAD") and request.scope["path"].startswith("/exports/")
