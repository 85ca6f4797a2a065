"""Which IP addresses a page may make us connect to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from sitesift.crawler.urls import is_ip

Address = IPv4Address | IPv6Address
Networks = Iterable[IPv4Network | IPv6Network]

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# What `is_global` lets through, on some versions of Python or on all.
_SPECIAL = (
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("224.0.0.0/4"),  # multicast
    ip_network("2001::/23"),  # protocol assignments, Teredo among them
    ip_network("3fff::/20"),  # documentation
)


def is_allowed(ip: Address | str, allowed_networks: Networks) -> bool:
    """Whether the address is public unicast, or inside a network that the user allowed."""
    address = unmapped(ip_address(ip))
    return _is_public(address) or any(address in network for network in allowed_networks)


def unmapped(address: Address) -> Address:
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour is not None:
            return _is_public(address.sixtofour)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not any(address in network for network in _SPECIAL)


def canonical_host(host: str) -> str:
    """One spelling for each host: lower case, no final dot, and IPv6 compressed and without brackets."""
    host = host.strip("[]").removesuffix(".").lower()
    if ":" not in host:
        return host
    try:
        return str(IPv6Address(host))
    except ValueError:
        return host


def known_addresses(host: str) -> list[Address]:
    """The addresses of an IP literal or a localhost name; none for a host that needs DNS."""
    host = canonical_host(host)
    if host.rpartition(".")[2] == "localhost":
        return [IPv4Address("127.0.0.1"), IPv6Address("::1")]
    return [ip_address(host)] if is_ip(host) else []


def describe_refusal(host: str, address: Address) -> str:
    subject = address if canonical_host(host) == str(address) else f"{host} is at {address}, which"
    return f"{subject} is not a public address; to visit it, pass --allow-address {address}"


def refusal_for(host: str, allowed_networks: Networks) -> str | None:
    """Why the host would be refused, as far as that is known without DNS."""
    addresses, networks = known_addresses(host), tuple(allowed_networks)
    if not addresses or any(is_allowed(address, networks) for address in addresses):
        return None
    return describe_refusal(host, addresses[0])
