import fcntl
import json
import os
import subprocess
from urllib.parse import urlsplit


def test_the_demo_keeps_to_itself_and_labels_its_sites(sitesift, home, tmp_path, monkeypatch):
    monkeypatch.setenv("SITESIFT_DATABASE_URL", f"sqlite:///{tmp_path}/real.db")
    monkeypatch.setenv("SITESIFT_PROXY", "socks5://127.0.0.1:9")
    monkeypatch.setenv("SITESIFT_RESOLVER", "127.0.0.1:9")
    (home / "sitesift-demo").mkdir(parents=True)
    (home / "sitesift-demo/sitesift.db").write_text("left by an earlier run")

    result = sitesift("demo", "--format=jsonl")
    assert result.returncode == 0, result.stderr
    suggested = result.stderr.partition("Try next:\n")[2].splitlines()
    answers = [subprocess.check_output(command, shell=True, text=True) for command in suggested]
    assert all(f"--home {home}/sitesift-demo" in command for command in suggested)
    assert len(answers[0].splitlines()) == 8
    assert [*home.iterdir(), *tmp_path.iterdir()] == [home / "sitesift-demo"]

    rows = {urlsplit(row["url"]).hostname: row for row in map(json.loads, result.stdout.splitlines())}
    assert {host: (row["state"], row["label"], row["tampered"]) for host, row in rows.items()} == {
        "bakery.localhost": ("ok", "normal", False),
        "gambling-help.localhost": ("ok", "normal", False),
        "casino.localhost": ("ok", "gambling", False),
        "adult-videos.localhost": ("ok", "porn", False),
        "link-farm.localhost": ("ok", "attraction", False),
        "ad-in-picture.localhost": ("ok", "gambling", False),
        "hacked-school.localhost": ("ok", "normal", True),
        "parked.localhost": ("parked", None, False),
    }
    assert "goldenotter.example" in answers[1]


def test_a_second_demo_does_not_empty_the_folder_of_the_first(sitesift, home):
    (home / "sitesift-demo").mkdir(parents=True)
    lock = os.open(home, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    result = sitesift("demo")
    os.close(lock)
    assert (result.returncode, (home / "sitesift-demo").exists()) == (1, True)
    assert "another demo is running" in result.stderr
