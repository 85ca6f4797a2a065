from ipaddress import IPv6Address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitesift.crawler.egress.addresses import is_allowed, refusal_for

PUBLIC = "8.8.8.8 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1"
NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9 192.0.2.1
    192.88.99.1 198.18.0.1 224.0.0.1 239.255.255.250 240.0.0.1 255.255.255.255 168.63.129.16
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ff0e::1 2001:db8::1 3fff::1 100::1
    ::ffff:127.0.0.1 ::127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::808:808 2002:7f00:1::1
    2001:0:808:808::80ff:fffe
"""


@pytest.mark.parametrize("ip", PUBLIC.split())
def test_public_addresses_are_allowed(ip):
    assert is_allowed(ip, ())


@pytest.mark.parametrize("ip", NOT_PUBLIC.split())
def test_other_addresses_are_not(ip):
    assert not is_allowed(ip, ())


def test_an_allowed_network_admits_only_its_own_addresses():
    networks = [ip_network("10.1.0.0/16"), ip_network("fd00::/8")]
    assert all(is_allowed(ip, networks) for ip in ("10.1.2.3", "::ffff:10.1.2.3", "fd00::1"))
    assert not any(is_allowed(ip, networks) for ip in ("10.2.0.1", "64:ff9b::10.1.2.3", "fc00::1"))


@settings(derandomize=True, max_examples=200)
@given(st.ip_addresses(v=4))
def test_embedding_an_address_in_ipv6_changes_nothing(ip):
    forms = [f"::ffff:{ip}", f"64:ff9b::{ip}", IPv6Address(b"\x20\x02" + ip.packed + bytes(10))]
    assert {is_allowed(form, ()) for form in forms} == {is_allowed(ip, ())}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST.", "app.localhost"])
def test_refusal_says_how_to_allow(host):
    assert refusal_for(host, ()).endswith("--allow-address 127.0.0.1")
    assert refusal_for(host, [ip_network("127.0.0.0/8")]) is None


def test_refusal_of_ipv6_with_or_without_brackets():
    expected = "::1 is not a public address; to visit it, pass --allow-address ::1"
    assert refusal_for("[::1]", ()) == refusal_for("::1", ()) == expected


@pytest.mark.parametrize("host", ["8.8.8.8", "site.example", "localhost.example", "notlocalhost", ""])
def test_names_are_left_to_the_resolver(host):
    assert refusal_for(host, ()) is None
