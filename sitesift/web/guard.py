"""What every request to the console passes, and what every answer carries."""

from collections.abc import Collection
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import SecretStr
from starlette.middleware.base import RequestResponseEndpoint

from sitesift.web.access import ASK_FOR_PASSWORD, CHALLENGE, has_password, is_from_another_site, is_our_host
from sitesift.web.exports import bears_token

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
    host_names: Collection[str]

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._refusal(request) or await call_next(request)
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
        if self.password is None or bears_token(request):
            return None
        if not has_password(request.headers.get("Authorization", ""), self.password):
            return PlainTextResponse(ASK_FOR_PASSWORD, 401, CHALLENGE)
        return None
