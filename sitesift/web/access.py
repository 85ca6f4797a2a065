"""Who may ask: the password, and the host names that are ours."""

import re
from base64 import b64decode
from collections.abc import Collection
from hashlib import sha256
from hmac import compare_digest

from pydantic import SecretStr

CHALLENGE = {"WWW-Authenticate": 'Basic realm="sitesift", charset="UTF-8"'}
ASK_FOR_PASSWORD = "Give the console's password."
# No DNS answer decides where these lead.
FIXED_HOSTS = re.compile(r"localhost|\d+(\.\d+){3}|\[[\da-f:.]+\]")


def has_password(authorization: str, password: SecretStr) -> bool:
    """HTTP Basic, with any user name."""
    scheme, _, credentials = authorization.partition(" ")
    try:
        given = b64decode(credentials).partition(b":")[2]
    except ValueError:
        return False
    wanted = password.get_secret_value().encode(errors="surrogateescape")
    # Digests are of one length, so that not even the password's length shows in the time taken.
    return scheme.lower() == "basic" and compare_digest(sha256(given).digest(), sha256(wanted).digest())


def is_our_host(header: str, names: Collection[str]) -> bool:
    """A website that points its own name at this address (DNS rebinding) still sends that name."""
    host = _without_port(header)
    return bool(FIXED_HOSTS.fullmatch(host)) or host in map(_without_port, names)


def _without_port(host: str) -> str:
    return re.sub(r"\.?(:\d+)?$", "", host.lower())
