"""Each list is loaded by the program that it is for. The resolvers' only upstream is one on loopback."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dns.exception
import dns.message
import dns.query
import dns.rcode
import pytest
from exporting import HACKED, Crawl
from queueing import NORMAL

from scripts.servers import INSTALL, free_port
from sitesift.db.engine import open_database
from sitesift.exports.formats import FORMATS
from sitesift.settings import load_settings

UPSTREAM_ANSWER = "192.0.2.1"
LONGEST_IN_A_ZONE = f"{'a' * 63}.{'b' * 63}.{'c' * 53}.example"
LONGEST = f"{'d' * 63}.{'e' * 63}.{'f' * 63}.{'g' * 53}.example"
BLOCKED = [
    "casino.example",
    "www.casino.example",
    "hosting.example",
    "under_score.example",
    LONGEST_IN_A_ZONE,
]
SPARED = [
    "bakery.example",
    "bit.ly",
    "lucky.example",
    *(f"{n}.hosting.example" for n in ("friend", "victim")),
]
URLS = ["https://bit.ly/Ab.C", "https://sites.google.com/view/slots(1)?a[]=b+c"]


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    """Each format's file, and one with no entries."""
    folder = tmp_path_factory.mktemp("lists")
    crawl = Crawl(open_database(load_settings(home=folder)))
    for name in FORMATS:
        (folder / f"empty-{name}").write_text(crawl.export(name))
    for url in (*(f"https://{host}/" for host in (*BLOCKED, LONGEST, "big.lucky.example")), *URLS):
        crawl.visit(url)
    crawl.visit("https://bakery.example/", NORMAL)
    crawl.visit("https://victim.hosting.example/", HACKED)
    crawl.allow("friend.hosting.example")
    for name in FORMATS:
        (folder / name).write_text(crawl.export(name))
    crawl.engine.dispose()
    return folder


def program(name):
    found = shutil.which(name, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin")
    assert found, f"{name} is not installed: {INSTALL}"
    return found


def run(name, *arguments):
    done = subprocess.run([program(name), *arguments], capture_output=True, text=True, timeout=30)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def ask(port, name):
    query = dns.message.make_query(name, "A")
    response = dns.query.udp(query, "127.0.0.1", port=port, timeout=0.2)
    return str(response.answer[0][0]) if response.answer else dns.rcode.to_text(response.rcode())


@contextmanager
def resolver(port, name, *arguments):
    with subprocess.Popen([program(name), *arguments]) as process:
        try:
            while process.poll() is None:
                with suppress(dns.exception.Timeout):
                    ask(port, "ready.example")
                    break
            assert process.poll() is None, f"{name} did not start"
            yield port
        finally:
            process.kill()


def dnsmasq(*options):
    port = free_port()
    alone = "--no-daemon --no-resolv --no-hosts --bind-interfaces --listen-address=127.0.0.1 --pid-file"
    return resolver(port, "dnsmasq", *alone.split(), f"--port={port}", "--conf-file=/dev/null", *options)


def unbound(folder, upstream, settings):
    port = free_port()
    (folder / "unbound.conf").write_text(f"""
        server:
            interface: 127.0.0.1@{port}
            username: ""
            chroot: ""
            pidfile: ""
            directory: "{folder}"
            use-syslog: no
            do-not-query-localhost: no
            module-config: "respip iterator"
        forward-zone:
            name: "."
            forward-addr: 127.0.0.1@{upstream}
        {settings}""")
    return resolver(port, "unbound", "-d", "-c", folder / "unbound.conf")


@pytest.mark.parametrize("name", ["dnsmasq", "hosts", "unbound", "rpz"])
def test_a_resolver_blocks_the_listed_names_and_answers_the_others(lists, tmp_path, name):
    with ExitStack() as stack:
        upstream = stack.enter_context(dnsmasq(f"--address=/#/{UPSTREAM_ANSWER}"))
        forward, path = f"--server=127.0.0.1#{upstream}", lists / name
        start = {
            "dnsmasq": lambda: dnsmasq(forward, f"--conf-file={path}"),
            "hosts": lambda: dnsmasq(forward, f"--addn-hosts={path}"),
            "unbound": lambda: unbound(tmp_path, upstream, f'include-toplevel: "{path}"'),
            "rpz": lambda: unbound(tmp_path, upstream, f'rpz:\nname: "sitesift.rpz"\nzonefile: "{path}"'),
        }
        port = stack.enter_context(start[name]())
        assert {ask(port, host) for host in BLOCKED} <= {"NXDOMAIN", "0.0.0.0"}
        assert {host: ask(port, host) for host in SPARED} == dict.fromkeys(SPARED, UPSTREAM_ANSWER)


@pytest.mark.parametrize("name", ["rpz", "empty-rpz"])
def test_bind_loads_the_zone_under_a_long_name(lists, name):
    said = run("named-checkzone", "-i", "local", f"{'z' * 59}.rpz", lists / name)
    assert re.fullmatch(r"zone \S+ loaded serial \d+\nOK\n", said)


def test_only_a_zone_leaves_out_the_longest_names(lists):
    assert LONGEST in (lists / "dnsmasq").read_text()
    assert LONGEST not in (lists / "rpz").read_text()


def test_squid_loads_both_lists_without_a_warning(lists, tmp_path):
    (tmp_path / "squid.conf").write_text(f"""
        visible_hostname test
        mime_table /dev/null
        icon_directory {tmp_path}
        unlinkd_program /bin/true
        logfile_daemon /bin/true
        acl names dstdomain -n "{lists / "squid"}"
        acl urls url_regex "{lists / "squid-urls"}"
        http_access deny names
        http_access deny urls\n""")
    said = run("squid", "-k", "parse", "-f", tmp_path / "squid.conf")
    assert "http_access deny urls" in said
    assert not re.search("WARNING|ERROR", said)
    assert set(BLOCKED) < set((lists / "squid").read_text().split())


def test_a_url_pattern_matches_that_url_alone(lists, tmp_path):
    """Squid and grep read the same POSIX expressions."""
    others = ["https://bit.ly/AbxC", "https://bit.ly/Ab.Cd", "https://bit.ly/ab.c", "https://bit.ly/"]
    (tmp_path / "asked").write_text("\n".join(URLS + others))
    assert run("grep", "-Ef", lists / "squid-urls", tmp_path / "asked").split() == URLS


def test_adguard_rules_spare_what_lies_below_and_hold_urls(lists):
    rules = set((lists / "adguard").read_text().splitlines())
    assert {"||casino.example^", "://hosting.example^", "||bit.ly/Ab.C|$match-case"} < rules
    assert not {"||hosting.example^", "||bit.ly^"} & rules
