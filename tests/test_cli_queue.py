import json
import os
import sqlite3
from contextlib import closing

import openpyxl
import pytest
from commands import command

A, B, C = "https://tea.example/", "https://jam.example/", "https://oat.example/"
SHEET = [["Reports, week 9"], [], ["No", "Web address", "Desk"], [1, A, "north"], [2, "jam.example", "south"]]
LISTS = {
    "bom-crlf": (f"\ufeff{A}\r\njam.example\r\n".encode(), [A, B]),
    "utf-16": (f"{A}\r\njam.example\r\n".encode("utf-16"), [A, B]),
    "host-port": (
        b"tea.example:81\njam.example:444/in\n",
        ["https://tea.example:81/", "https://jam.example:444/in"],
    ),
    "hosts": (
        b"# ads\n127.0.0.1 localhost\n0.0.0.0 0.0.0.0\n0.0.0.0 tea.example # old\n"
        b"0.0.0.0\tjam.example oat.example\n",
        ["skipped", "skipped", "skipped", A, B, C],
    ),
    "defanged": (b"hxxps://tea[.]example/\njam(.)example\n", [A, B]),
    "csv": (
        b"Reports, week 9;;\n\nNo;Web address;Desk\n1;https://tea.example/;north\n2;jam.example;south\n",
        ["skipped", "skipped", A, B],
    ),
    "xlsx": (SHEET, ["skipped", "skipped", A, B]),
    "mixed": (
        f'"{A}"\nHTTPS://TEA.EXAMPLE:443/#x\n*.jam.example\nöl.example\n'
        "file:///a\njavascript:a()\nno url\n".encode(),
        [A, "duplicate", B, "https://xn--l-0ga.example/", "rejected", "rejected", "rejected"],
    ),
}


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def stored(home):
    with closing(sqlite3.connect(home / "sitesift.db")) as database:
        return [url for (url,) in database.execute("SELECT url FROM sites JOIN jobs ON site_id = sites.id")]


def dump(home):
    with closing(sqlite3.connect(home / "sitesift.db")) as database:
        return list(database.iterdump())


@pytest.mark.parametrize("kind", LISTS)
def test_a_dry_run_leaves_nothing_and_foretells_the_real_run(home, tmp_path, kind):
    content, expected = LISTS[kind]
    path = tmp_path / "list"
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in content:
            book.active.append(row)
        book.save(path)
    else:
        path.write_bytes(content)
    dry = rows(command("queue", path, "--dry-run", "--format=jsonl"))
    assert not home.exists()
    assert [row["url"] if row["outcome"] == "queued" else row["outcome"] for row in dry] == expected
    assert all(row["line"] and row["reason"] for row in dry if row["outcome"] != "queued")
    assert rows(command("queue", path, "--format=jsonl")) == dry
    assert sorted(stored(home)) == sorted(url for url in expected if "://" in url)


def test_a_dry_run_sees_the_queue_and_does_not_change_it(home):
    command("queue", A)
    before = dump(home)
    dry = rows(command("queue", A, B, "--priority=9", "--dry-run", "--format=jsonl"))
    assert [row["outcome"] for row in dry] == ["duplicate", "queued"]
    assert dump(home) == before
    assert rows(command("queue", A, B, "--format=jsonl")) == dry


@pytest.mark.parametrize("flags", [["--dry-run"], []])
def test_a_web_page_is_not_a_list(tmp_path, flags):
    (tmp_path / "list.txt").write_text(f"<!DOCTYPE html>\n<html><a href='{A}'>Log in</a></html>")
    result = command("queue", tmp_path / "list.txt", *flags)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "list.txt is a web page, not a list" in result.stderr


def test_a_missing_file_is_refused_first(home):
    result = command("queue", A, "absent.txt")
    assert (result.exit_code, stored(home)) == (1, [])
    assert result.stderr == "Error: absent.txt: no such file or folder, and not a URL either\n"


@pytest.mark.parametrize("command", ["queue", "scan"])
def test_sources_before_an_unreadable_one_are_kept(sitesift, home, tmp_path, command):
    (tmp_path / "report").write_bytes(b"%PDF-1.7")
    result = sitesift(command, "http://127.0.0.1:9/", tmp_path / "report", "--allow-address=127.0.0.1/8,::1")
    assert (result.returncode, stored(home)) == (1, ["http://127.0.0.1:9/"])
    assert "report is a PDF document" in result.stderr
    assert "What was read before it is kept (1 URL)" in result.stderr


def test_standard_input_and_process_substitution(sitesift, home):
    reading, writing = os.pipe()
    os.write(writing, f"{B}\n".encode())
    os.close(writing)
    sitesift("queue", "-", f"/dev/fd/{reading}", input=A.encode("utf-16"), pass_fds=[reading])
    os.close(reading)
    assert sorted(stored(home)) == [B, A]


def test_closed_standard_input_is_empty(sitesift):
    result = sitesift("queue", "-", preexec_fn=lambda: os.close(0))
    assert (result.returncode, result.stderr) == (0, "Nothing was queued: the input is empty\n")


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--dry-run"], 141)])
def test_head_closes_the_pipe(start_sitesift, home, tmp_path, flags, code):
    (tmp_path / "list").write_text("".join(f"s{n}.example\n" for n in range(6000)))
    process = start_sitesift("queue", tmp_path / "list", "--format=csv", *flags)
    assert process.stdout.readline() == "line,input,outcome,url,reason,source\n"
    process.stdout.close()
    assert process.wait() == code
    assert len(process.stderr.readlines()) == 1
    assert flags or len(stored(home)) == 6000
