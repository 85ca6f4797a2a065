"""Which failures are believed, and which are put down to our own DNS, network or proxy."""

import asyncio
import resource
import socket
from contextlib import ExitStack, asynccontextmanager, contextmanager
from time import monotonic
from types import SimpleNamespace

import pytest
from mocks import asynchronous, closed_port, listener, name_server, proxy_server

from sitesift.crawler.egress import doubt, lookout, probes
from sitesift.crawler.egress.internet import Internet
from sitesift.crawler.egress.network import DialError, Unusable
from sitesift.records import Capture, State
from sitesift.settings import Settings

ADDRESSES = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]
NAMES = {f"shop{n}.com": [address] for n, address in enumerate(ADDRESSES)}
ROOT = {".": []}
TYPO = " (a scan would stop)"


@pytest.fixture(autouse=True)
def _gather_briefly(monkeypatch):
    monkeypatch.setattr(lookout, "GATHER_SECONDS", 0.05)
    monkeypatch.setattr(probes, "_NEXT_LANDMARK_SECONDS", 0)


def records(answers, queued):
    return SimpleNamespace(latest_answers=lambda: answers, pages_to_visit=lambda: queued)


@asynccontextmanager
async def world(scheme=None, *, earlier=False, deadline=20, queued=1000, login=None):
    """Three live shops. With `earlier`, the database knows them from another run."""

    async def visit(host, port):
        trip, url = watch.trip(), f"http://{host}:{port}/"
        try:
            try:
                (await trip.connect(host, port)).writer.close()
                capture = Capture(url, State.OK)
            except DialError as failure:
                if failure.ours:
                    raise
                capture = Capture(url, failure.state)
            capture = await watch.review(trip, capture)
        except DialError as fault:
            is_typo = isinstance(fault, Unusable) and not await watch.has_worked(fault)
            return f"paused: {fault}{TYPO * is_typo}"
        return f"unproven {capture.state}" if capture.unproven else capture.state

    async def visits(hosts, at=None):
        return set(await asyncio.gather(*(visit(host, at or port) for host in hosts)))

    port = await closed_port()
    async with (
        name_server(NAMES | ROOT) as zone,
        proxy_server(scheme or "http", login) as proxy,
        listener(host=[*ADDRESSES, "127.0.0.5"], port=port),
    ):
        via = scheme and f"{scheme}://127.0.0.1:{proxy.port}"
        settings = Settings(allow_address="127.0.0.0/29", resolver=zone.address, proxy=via, deadline=deadline)
        internet = Internet(settings)
        answers = [(f"http://{host}:{port}/", ip) for host, (ip,) in NAMES.items()] * earlier
        watch = lookout.Lookout(internet, records(answers, queued))
        yield SimpleNamespace(visits=visits, zone=zone, proxy=proxy, resolver=internet.resolver)


def is_paused(results, words):
    return all(result.startswith("paused: ") and words in result for result in results)


@pytest.mark.parametrize("when", ["from the start", "on a rescan", "in mid-run"])
@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("SERVFAIL", "fails or does not answer"),
        ("REFUSED", "fails or does not answer"),
        ("NXDOMAIN", "says that no name exists"),
        (["0.0.0.0"], "gives 0.0.0.0 for every name"),
        (["127.0.0.9"], "gives 127.0.0.9 for every name"),
    ],
)
@asynchronous
async def test_a_broken_resolver_pauses_until_it_is_mended(when, answer, words):
    async with world(earlier=when == "on a rescan") as net:
        if when == "in mid-run":
            assert await net.visits(NAMES) == {State.OK}
            net.resolver.forget()
        net.zone.names = {"*": answer}
        assert is_paused(await net.visits(NAMES), words)
        net.zone.names = NAMES | ROOT
        assert await net.visits([*NAMES, "gone.com"]) <= {State.OK, State.DNS_ERROR, "paused: "}
        assert await net.visits([*NAMES, "gone.com"]) == {State.OK, State.DNS_ERROR}


@pytest.mark.parametrize("earlier", [False, True])
@asynchronous
async def test_a_silent_resolver_is_a_typo_unless_a_name_has_resolved(earlier):
    async with world(deadline=1, earlier=earlier, queued=1) as net:
        net.zone.names = {"*": "SILENT"}
        assert await net.visits(ADDRESSES) == {State.OK}
        (result,) = await net.visits(["shop0.com"])
        assert is_paused([result], "check --resolver") and (TYPO in result) != earlier


@asynchronous
async def test_rejected_credentials_are_a_typo_even_at_a_known_proxy():
    async with world("http", earlier=True, login="ana:secret") as net:
        assert is_paused(await net.visits(NAMES), f"rejects our credentials{TYPO}")


@asynchronous
async def test_ordinary_pages_cost_one_question_for_each_shared_address():
    async with world() as net:
        names = {f"mirror{n}.com": ADDRESSES[n % 2 :][:1] for n in range(9)}
        net.zone.names = dict(names)
        for name in names:
            assert await net.visits([name]) == {State.OK}
        extra = [name for name, kind in net.zone.asked if kind == "A" and name not in names]
        assert len(extra) == 2 and len(set(extra)) == 1


@asynchronous
async def test_a_portals_page_is_not_taken_for_every_site():
    async with world(earlier=True) as net:
        net.zone.names = {"*": ["127.0.0.5"]}
        assert is_paused(await net.visits(NAMES), "gives 127.0.0.5 for every name")


@asynchronous
async def test_a_laboratory_may_send_every_name_to_one_allowed_server():
    async with world() as net:
        net.zone.names = {"*": ["127.0.0.5"]}
        assert await net.visits(NAMES) == {State.OK}


@asynchronous
async def test_a_resolver_that_only_rewrites_missing_names_works():
    async with world(earlier=True) as net:
        net.zone.names = NAMES | {"*": ["0.0.0.0"]}
        assert await net.visits(f"gone{n}.com" for n in range(9)) == {State.BLOCKED}


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("answer", ["forbidden", "unreachable"])
@asynchronous
async def test_a_proxy_that_fails_every_site_pauses(earlier, scheme, answer):
    async with world(scheme, earlier=earlier, queued=3) as net:
        net.proxy.fails = answer
        assert is_paused(await net.visits(["shop0.com"] if earlier else NAMES), "no site answers through")
        net.proxy.fails = None
        assert await net.visits(NAMES) == {State.OK}
        assert await net.visits(NAMES, at=await closed_port()) == {State.UNREACHABLE}


@contextmanager
def dropping_packets():
    """A port whose backlog is full, on each shop's address."""
    with ExitStack() as stack:
        port = 0
        for address in ADDRESSES:
            port = stack.enter_context(socket.create_server((address, port), backlog=0)).getsockname()[1]
            stack.enter_context(socket.create_connection((address, port)))
        yield port


@asynchronous
async def test_silence_pauses_for_a_while_and_then_is_recorded_as_unproven(monkeypatch):
    async with world(deadline=1) as net:
        with dropping_packets() as port:
            assert is_paused(await net.visits(ADDRESSES, at=port), "no site answers; if that lasts 18 min")
            monkeypatch.setattr(doubt, "monotonic", lambda: monotonic() + 1060)
            monkeypatch.setattr(doubt, "FORGET_SECONDS", 2000)
            monkeypatch.setattr(lookout, "GATHER_SECONDS", 0)
            assert await net.visits(ADDRESSES, at=port) == {"unproven timeout"}


@pytest.mark.parametrize(
    ("earlier", "queued", "pauses"), [(False, 100, False), (False, 101, True), (True, 1, True)]
)
@asynchronous
async def test_a_short_list_with_nothing_to_compare_does_not_wait(earlier, queued, pauses, caplog):
    async with world(earlier=earlier, queued=queued) as net:
        net.zone.names = {}
        results = await net.visits(NAMES)
        assert is_paused(results, "no name exists") if pauses else results == {"unproven dns_error"}
        assert caplog.text.count("mend it and scan again") == (not pauses)


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("answer", ["NXDOMAIN", "SERVFAIL", []])
@asynchronous
async def test_a_list_of_dead_names_is_believed(earlier, answer):
    async with world(earlier=earlier) as net:
        net.zone.names = dict.fromkeys(NAMES, answer) | ROOT
        assert await net.visits(NAMES) == {State.DNS_ERROR}


@asynchronous
async def test_local_lists_need_no_outside_world():
    async with world() as net:
        net.zone.names = {}
        assert await net.visits(ADDRESSES, at=await closed_port()) == {State.UNREACHABLE}
        assert await net.visits(f"gone{n}.test" for n in range(9)) == {State.DNS_ERROR}


@asynchronous
async def test_a_landmark_that_is_no_longer_allowed_gets_no_connection():
    async with listener(host="127.0.0.9") as inner:
        known = records([(f"http://127.0.0.9:{inner.port}/", "127.0.0.9")], 1)
        async with listener(host="127.0.0.2") as site:
            watch = lookout.Lookout(Internet(Settings(allow_address="127.0.0.2")), known)
            trip = watch.trip()
            (await trip.connect("127.0.0.2", site.port)).writer.close()
        await watch.review(trip, Capture(f"http://127.0.0.2:{site.port}/", State.TIMEOUT))
        assert inner.accepted == 0


@pytest.mark.parametrize(
    ("scheme", "host"), [(None, "127.0.0.2"), ("http", "127.0.0.2"), (None, "shop0.com")]
)
@asynchronous
async def test_no_site_is_blamed_when_descriptors_run_out(scheme, host):
    async with world(scheme) as net:
        assert await net.visits(["shop1.com"]) == {State.OK}  # Imports need descriptors too.
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        try:
            results = await net.visits([host])
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert is_paused(results, "too many open files")
