"""Cloaking and discovery as a user meets them: the real command, browser and models, and then the console."""

import json
from urllib.parse import urlsplit

from cloakers import serving_cloakers
from commands import command
from consoles import serving

from sitesift.db.engine import open_database
from sitesift.settings import load_settings


def name_in(url):
    return urlsplit(url).hostname.removesuffix(".localhost")


def test_a_scan_finds_cloaking_and_the_sites_behind_it(sitesift):
    with serving_cloakers() as url:
        listed = map(url, ("honest", "scripted", "extra", "blank"))
        scan = [
            "scan",
            *listed,
            "--profiles=all",
            "--discover=1",
            "--allow-address=127.0.0.1",
            "--format=jsonl",
        ]
        done = sitesift(*scan, "--host-delay=0")
        visits = url.server.hits("/")
        assert (command(*scan).stdout, url.server.hits("/")) == (done.stdout, visits)
    rows = {name_in(row["url"]): row for row in map(json.loads, done.stdout.splitlines())}
    assert {name: (row["label"], row["tampered"], row["cloaked"]) for name, row in rows.items()} == {
        "honest": ("normal", False, False),
        "scripted": ("normal", True, True),
        "extra": ("normal", True, True),
        "blank": ("gambling", False, True),
        "casino": ("gambling", False, False),
    }, done.stderr
    assert [(each["target"], each["seen_by"]) for each in rows["extra"]["findings"]] == [
        (url("casino"), "crawler")
    ]
    assert command("export", "domains").stdout.split() == ["casino.localhost", "www.casino.localhost"]
    assert command("export", "notices").stdout.count("Subject:") == 2

    with serving(open_database(load_settings())) as console:
        ids = {name: console.api(f"lookup?url={url(name)}")["site_id"] for name in rows}
        assert console.get(f"/sites/{ids['scripted']}").text.count("Golden Otter Casino") >= 3
        assert "only to: phone" in console.get(f"/sites/{ids['scripted']}").text
        assert "Subject:" in console.get(f"/sites/{ids['scripted']}/notice.txt").text
        assert console.get(f"/sites/{ids['honest']}/notice.txt").status == 404
        linkers = console.get(f"/sites/{ids['casino']}").text.partition('id="linkers"')[2]
        assert (url("scripted") in linkers, url("extra") in linkers) == (True, True)
        assert len(console.api("sites?flag=cloaked")["sites"]) == 3
        for (capture,) in console.sql("SELECT id FROM captures WHERE profile = 'phone'"):
            assert console.ask(f"/captures/{capture}/screenshot.jpg").status == 200

        console.api("queue", {"urls": ["a.example"], "profiles": "all", "discover": 2})
        console.post("/add", text="b.example", all_profiles="on")
        assert console.sql("SELECT count(*) FROM jobs WHERE all_profiles") == [(2,)]
        assert console.sql("SELECT depth FROM discoveries WHERE NOT is_scan") == [(2,)]
