import asyncio
import re
import socket
import ssl
import threading

import pytest
import trustme
from mocks import Zone, asynchronous, closed_port, listener, name_server, pipe, proxy_server

from sitesift.crawler.egress.internet import Internet
from sitesift.crawler.egress.network import DialError
from sitesift.crawler.egress.trip import Trip
from sitesift.errors import SitesiftError
from sitesift.records import State
from sitesift.settings import Settings

NAMES = {
    "site.test": ["127.0.0.2"],
    "inner.test": ["127.0.0.9"],
    "mixed.test": ["127.0.0.9", "127.0.0.3", "127.0.0.2"],
    "filtered.test": ["0.0.0.0", "::"],
    "bare.test": [],
    "broken.test": "SERVFAIL",
    "silent.test": "SILENT",
}


def internet(**settings):
    return Internet(Settings(allow_address="127.0.0.2/31", **settings))


async def reached(network, host, port):
    connection = await Trip(network, lambda _: None).connect(host, port)
    connection.writer.write(b"hello")
    assert await connection.reader.readexactly(5) == b"hello"
    connection.writer.close()
    return connection.ip


async def failure(network, host, port):
    with pytest.raises(DialError) as caught:
        await Trip(network, lambda _: None).connect(host, port)
    return caught.value


@asynchronous
async def test_a_name_is_resolved_once_and_a_later_answer_is_not_used():
    async with name_server(dict(NAMES)) as zone, listener(host="127.0.0.2") as site:
        network = internet(resolver=zone.address)
        await network.resolver.check()
        both = await asyncio.gather(*(reached(network, "site.test", site.port) for _ in range(2)))
        zone.names["site.test"] = ["127.0.0.9"]
        assert [*both, await reached(network, "site.test", site.port)] == ["127.0.0.2"] * 3
        assert zone.asked.count(("site.test", "A")) == 1
        network.resolver.forget()
        assert (await failure(network, "site.test", site.port)).state is State.REFUSED


@pytest.mark.parametrize("host", ["inner.test", "127.0.0.9", "[::ffff:7f00:9]"])
@asynchronous
async def test_a_forbidden_address_gets_no_connection(host):
    async with name_server(NAMES) as zone, listener(host="127.0.0.9") as inner, proxy_server("http") as proxy:
        for via in (None, f"http://127.0.0.1:{proxy.port}"):
            error = await failure(internet(resolver=zone.address, proxy=via), host, inner.port)
            assert (error.state, error.passing) == (State.REFUSED, False)
            assert re.search(r"--allow-address (127.0.0.9|::ffff:)", str(error))
        assert inner.accepted == proxy.accepted == 0


@asynchronous
async def test_forbidden_and_dead_addresses_are_passed_over():
    async with (
        name_server(NAMES) as zone,
        proxy_server("socks5") as proxy,
        listener(host="127.0.0.2") as site,
        listener(host="127.0.0.9", port=site.port) as inner,
    ):
        for via in (None, f"socks5://127.0.0.1:{proxy.port}"):
            assert (
                await reached(internet(resolver=zone.address, proxy=via), "mixed.test", site.port)
                == "127.0.0.2"
            )
        assert inner.accepted == 0


@pytest.mark.parametrize(
    ("host", "state", "passing", "words"),
    [
        ("unknown.test", State.DNS_ERROR, False, "no address"),
        ("bare.test", State.DNS_ERROR, False, "no address"),
        ("a" * 64 + ".test", State.DNS_ERROR, False, "not a valid"),
        ("broken.test", State.DNS_ERROR, True, "SERVFAIL"),
        ("filtered.test", State.BLOCKED, False, "--resolver"),
        ("site.test", State.UNREACHABLE, True, "refused"),
    ],
)
@asynchronous
async def test_each_failure_has_its_state(host, state, passing, words):
    async with name_server(NAMES) as zone:
        error = await failure(internet(resolver=zone.address), host, await closed_port())
    assert (error.state, error.passing, error.ours) == (state, passing, False)
    assert words in str(error)


@asynchronous
async def test_a_look_up_that_timed_out_is_not_remembered():
    async with name_server(dict(NAMES)) as zone, listener(host="127.0.0.2") as site:
        network = internet(resolver=zone.address, deadline=2)
        error = await failure(network, "silent.test", site.port)
        assert (error.state, error.passing) == (State.DNS_ERROR, True)
        zone.names["silent.test"] = ["127.0.0.2"]
        assert await reached(network, "silent.test", site.port) == "127.0.0.2"


@asynchronous
async def test_a_host_that_never_accepts_times_out():
    with (
        socket.create_server(("127.0.0.2", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        error = await failure(internet(deadline=1), *full.getsockname())
    assert (error.state, error.passing) == (State.TIMEOUT, True)


@asynchronous
async def test_hanging_names_do_not_starve_the_system_resolver(monkeypatch):
    release, real = threading.Event(), socket.getaddrinfo

    def getaddrinfo(host, *rest):
        if host == "site.test":
            return real("127.0.0.2", *rest)
        release.wait()
        raise socket.gaierror(socket.EAI_NONAME if host == "0.test" else socket.EAI_AGAIN, "no answer")

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    async with listener(host="127.0.0.2") as site:
        network = internet()
        hanging = asyncio.gather(*(failure(network, f"{number}.test", site.port) for number in range(100)))
        try:
            await asyncio.sleep(0.05)
            assert await reached(network, "site.test", site.port) == "127.0.0.2"
        finally:
            release.set()
        assert [error.passing for error in await hanging] == [False] + [True] * 99


@asynchronous
async def test_dns_over_https(monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("no_proxy", "*")

    async def answer(reader, writer):
        size = re.search(rb"content-length: (\d+)", (await reader.readuntil(b"\r\n\r\n")).lower())[1]
        body = Zone(NAMES).answer(await reader.readexactly(int(size)))
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    async with listener(answer, ssl=context) as server, listener(host="127.0.0.2") as site:
        url = f"https://127.0.0.1:{server.port}/dns-query"
        network = internet(resolver=url)
        await network.resolver.check()
        assert await reached(network, "site.test", site.port) == "127.0.0.2"
    error = await failure(internet(resolver=url, deadline=1), "site.test", site.port)
    assert (error.state, error.passing) == (State.DNS_ERROR, True)


@asynchronous
async def test_check_needs_one_resolver_to_answer():
    async with name_server({".": "SILENT"}) as silent, name_server({".": "REFUSED"}) as curt:
        with pytest.raises(SitesiftError, match="does not answer"):
            await internet(resolver=silent.address, deadline=1).resolver.check()
        await internet(resolver=[silent.address, curt.address], deadline=2).resolver.check()


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h"])
@asynchronous
async def test_a_proxy_is_given_the_checked_address(scheme):
    async with (
        name_server(NAMES) as zone,
        listener(host="127.0.0.2") as site,
        proxy_server(scheme, login="ana:p@ss/word") as proxy,
    ):
        network = internet(
            resolver=zone.address, proxy=f"{scheme}://ana:p%40ss%2Fword@127.0.0.1:{proxy.port}"
        )
        await network.proxy.check()
        assert await reached(network, "site.test", site.port) == "127.0.0.2"
        assert proxy.targets == [("127.0.0.2", site.port)]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize(
    ("user", "rules", "state", "ours", "words"),
    [
        ("ana:hunter2@", {"login": "ana:other"}, State.UNREACHABLE, True, "rejects our credentials"),
        ("", {"login": "ana:other"}, State.UNREACHABLE, True, "rejects our credentials"),
        ("", {"forbid": True}, State.REFUSED, False, "the site is not at fault"),
        ("", {}, State.UNREACHABLE, False, "could not connect"),
    ],
)
@asynchronous
async def test_the_proxys_faults_are_told_from_the_sites(scheme, user, rules, state, ours, words):
    async with proxy_server(scheme, **rules) as proxy:
        network = internet(proxy=f"{scheme}://{user}127.0.0.1:{proxy.port}")
        error = await failure(network, "127.0.0.2", await closed_port())
    assert (error.state, error.ours) == (state, ours)
    assert words in str(error) and "hunter2" not in str(error)


@pytest.mark.parametrize("cut", [5, 17, 28])
@asynchronous
async def test_a_proxys_answer_may_come_in_pieces(cut):
    answer = b"HTTP/1.1 200 OK\r\nVia: proxy\r\n\r\n"

    async def in_pieces(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer[:cut])
        await asyncio.sleep(0.05)
        writer.write(answer[cut:])
        await pipe(reader, writer)

    async with listener(in_pieces) as proxy:
        assert await reached(internet(proxy=f"http://127.0.0.1:{proxy.port}"), "127.0.0.2", 80)


@asynchronous
async def test_a_proxy_that_is_down_is_our_fault():
    port = await closed_port()
    network = internet(proxy=f"http://ana:hunter2@127.0.0.1:{port}")
    with pytest.raises(SitesiftError, match=f"the proxy at 127.0.0.1:{port} does not accept"):
        await network.proxy.check()
    assert (await failure(network, "127.0.0.2", port)).ours


@pytest.mark.parametrize(
    "setting",
    [
        *({"resolver": text} for text in ("dns.test", "127.0.0.1:0", "127.0.0.1:99999", "[::1", "https://")),
        *({"resolver": f"{scheme}://ana:hunter2@127.0.0.1/"} for scheme in ("https", "tls")),
        *({"proxy": f"{start}ana:hunter2@proxy.test:8080"} for start in ("", "ftp://", "https://")),
        *({"proxy": f"http://ana:hunter2{end}"} for end in ("", "@", "@[", "/x@proxy.test", "é@proxy.test")),
    ],
)
def test_bad_settings_are_named_without_their_password(setting):
    with pytest.raises(SitesiftError, match=f"bad setting {next(iter(setting))}") as caught:
        internet(**setting)
    assert "hunter2" not in str(caught.value)


def test_every_form_of_resolver_is_accepted_outside_a_loop():
    internet(resolver="127.0.0.1, 127.0.0.1:5353, ::1, [::1], [::1]:5353, https://dns.test/dns-query")
