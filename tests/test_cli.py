import csv
import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from commands import command

from sitesift.cli import main

TITLE = "=CMD() 面包店 \x1b[31m\u202egpj"
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<title>{TITLE}</title>{'We bake bread and cakes every morning. ' * 5}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize("command", [[], ["scan"], ["classify", "text"]])
def test_help_imports_nothing_heavy(command):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sitesift", *command, "--help"],
        capture_output=True,
        text=True,
    )
    assert result.stdout.startswith("Usage: sitesift")
    imported = set(re.findall(r"\| +(\w+)", result.stderr))
    assert "click" in imported
    assert not imported & {"numpy", "PIL", "playwright", "pydantic", "rich", "scrapy", "sqlalchemy", "torch"}


def test_the_doc_has_every_command():
    doc = (Path(__file__).parents[1] / "docs/commands.md").read_text()
    assert [name for name in main.commands if f"| `{name}" not in doc] == []


def test_home_may_come_before_or_after_the_command(home, tmp_path):
    command("--home", tmp_path, "queue", "tea.example")
    assert command("sql", "SELECT url FROM sites", "--home", tmp_path).stdout == "url\nhttps://tea.example/\n"
    assert not home.exists()


def test_a_bad_command_line_is_quoted_safely():
    result = command("status", "\x1b]0;x\x07")
    assert result.exit_code == 2
    assert not UNSAFE.search(result.stderr)


def test_a_group_without_a_command_shows_its_help():
    assert "\nCommands:\n" in command("classify").stderr


@pytest.mark.parametrize("name", ["proxy", "resolver"])
def test_a_mistyped_route_is_refused_at_once(sitesift, home, name):
    result = sitesift("scan", "http://127.0.0.1:9/", f"--{name}=ftp://ann:hunter2@127.0.0.1")
    assert (result.returncode, home.exists()) == (1, False)
    assert result.stderr.startswith(f"Error: bad setting {name}: ")
    assert "hunter2" not in result.stderr


def test_pages_and_lists_stay_text(sitesift, site, tmp_path):
    (tmp_path / "latin.ttf").symlink_to(subprocess.getoutput("fc-match --format=%{file} 'Noto Sans'"))
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    lines = f"{site}?\u202e=CMD()\n=CMD() \x1b]0;x\x07 \u202e 不是\n"
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    one_font = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
    runs = {
        style: sitesift("scan", "-", "--allow-address=127.0.0.1", "--format", style, input=lines, env=env)
        for style, env in (("jsonl", ascii_locale), ("csv", None), ("table", one_font))
    }
    for result in runs.values():
        assert result.returncode == 0
        assert "standard input, line 2: rejected '=CMD()" in result.stderr
        assert not UNSAFE.search(result.stdout + result.stderr)
    title = json.loads(runs["jsonl"].stdout)["title"]
    assert title.startswith("=CMD() 面包店")
    (row,) = csv.DictReader(runs["csv"].stdout.splitlines())
    assert row["title"].startswith("'=CMD() 面包店")
    assert runs["table"].stdout.splitlines()[1].split()[1:3] == ["ok", "normal"]
    assert [result.stderr.count("no CJK or Thai font") for result in runs.values()] == [0, 0, 1]


def test_classify_text_gives_back_each_input(sitesift):
    lines = [
        "Online casino: play slots and roulette for real money, with a 200% deposit bonus and free spins",
        " =CMD()\t\x1b[31m\u202e Our bakery sells sourdough bread, cakes and coffee every morning. 面包店 ",
    ]
    result = sitesift("classify", "text", "-", "--format=jsonl", input="\r\n\r\n".join(lines))
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(row["input"], row["label"]) for row in rows] == [(lines[0], "gambling"), (lines[1], "normal")]
    assert [row["line"] for row in rows] == [1, 3]
    assert not UNSAFE.search(result.stdout)


def test_classify_text_names_a_missing_file():
    result = command("classify", "text", "absent.txt")
    assert (result.exit_code, result.stderr) == (
        1,
        "Error: cannot read absent.txt: No such file or directory\n",
    )


def test_ctrl_c_in_a_terminal_wipes_the_bar_and_says_how_to_go_on(start_sitesift):
    screen, terminal = pty.openpty()
    shown = b""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        env = os.environ | {"TERM": "xterm"}
        process = start_sitesift("scan", url, "--allow-address=127.0.0.1", stderr=terminal, env=env)
        os.close(terminal)
        silent.settimeout(120)
        with silent.accept()[0]:
            os.killpg(process.pid, signal.SIGINT)
    with suppress(OSError):  # How Linux reports that the terminal's last writer has gone.
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert process.wait() == 130
    assert b"Scanning" in shown
    assert b"\r\x1b[Ksitesift: finishing the open pages" in shown
    assert b"Stopped. Nothing is lost: run the same command to go on." in shown


def test_ctrl_c_in_a_query_promises_nothing(start_sitesift):
    process = start_sitesift(
        "sql", "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n"
    )
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == ("Stopped.\n", 130)
