"""Who may ask: the password, the host names that are ours, and no other website."""

import re
from base64 import b64decode
from collections.abc import Collection, Mapping
from hashlib import sha256
from hmac import compare_digest

from pydantic import SecretStr

CHALLENGE = {"WWW-Authenticate": 'Basic realm="sitesift", charset="UTF-8"'}
ASK_FOR_PASSWORD = "Give the console's password."
# No DNS answer decides where these lead.
FIXED_HOSTS = re.compile(r"localhost|\d+(\.\d+){3}|\[[\da-f:.]+\]")


def has_password(authorization: str, password: SecretStr) -> bool:
    """HTTP Basic with any user name, or the password as a bearer token."""
    scheme, _, credentials = authorization.partition(" ")
    scheme = scheme.lower()
    try:
        given = (
            credentials.encode("latin-1") if scheme == "bearer" else b64decode(credentials).partition(b":")[2]
        )
    except ValueError:
        return False
    return scheme in ("basic", "bearer") and is_secret(given, password)


def is_secret(given: bytes, secret: SecretStr) -> bool:
    wanted = secret.get_secret_value().encode(errors="surrogateescape")
    # Digests are of one length, so that not even the secret's length shows in the time taken.
    return compare_digest(sha256(given).digest(), sha256(wanted).digest())


def is_our_host(header: str, names: Collection[str]) -> bool:
    """A website that points its own name at this address (DNS rebinding) still sends that name."""
    host = _without_port(header)
    return bool(FIXED_HOSTS.fullmatch(host)) or host in map(_without_port, names)


def is_from_another_site(headers: Mapping[str, str]) -> bool:
    """A page cannot forge these headers, and a program sends neither. Another port is another site."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers send that one only over TLS and to loopback, but this one with every POST.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers.get("host", "").lower()


def _without_port(host: str) -> str:
    return re.sub(r"\.?(:\d+)?$", "", host.lower())
