"""Opens the port that a server listens on."""

import socket
from ipaddress import ip_address

from pydantic import SecretStr

from sitesift.errors import SitesiftError


def listen(host: str, port: int, password: SecretStr | None) -> socket.socket:
    """Without a password, on loopback only."""
    try:
        family, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        if password is None and not ip_address(address[0]).is_loopback:
            raise SitesiftError(f"other machines could reach {host}: set SITESIFT_CONSOLE_PASSWORD first")
        listener = socket.create_server(address, family=family)
        # Connections inherit it. Without it, each answer waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return listener
    except (OSError, UnicodeError) as error:
        raise SitesiftError(f"cannot listen on {host!r}, port {port}: {error}") from None


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
