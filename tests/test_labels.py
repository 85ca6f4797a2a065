"""Real labels: their files, their history, and how they override the model's."""

import csv
import io
import json
from dataclasses import replace
from datetime import timedelta

import pytest
from commands import command
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from queueing import DEAD, GAMBLING, NORMAL, queue_fixture  # noqa: F401

from sitesift.crawler.lists.named import Layout, read_named
from sitesift.db.lessons import labelled_pages
from sitesift.db.results import rows_of
from sitesift.db.status import read_status
from sitesift.errors import SitesiftError
from sitesift.records import Finding, Label, Origin
from sitesift.workers.label_files import read_wishes
from sitesift.workers.labelling import Labeller, wish_for

URL = "https://a.example/"
NOW = "SELECT label, confidence, needs_review, tampered, label_origin, model_label FROM labelled_sites"
AGAIN = {"max_age": timedelta(0)}


def give(queue, url, label, origin=Origin.PERSON, **options):
    (wish,) = Labeller(queue.engine, origin, "test", **options).grant([wish_for(url, label)])
    return wish


def counted(queue):
    return {name: n for row in queue.do(read_status).lists for name, n in row.results.items()}


def test_a_label_overrides_the_model_everywhere_until_it_is_taken_back(queue):
    spam = Finding("hidden_link", Label.GAMBLING, "slot", "https://b.example/", "off-screen")
    queue.scan(URL, replace(NORMAL, needs_review=True, findings=(spam,)))
    before = queue.sql("SELECT * FROM labelled_sites")
    give(queue, URL, Label.PORN)
    give(queue, URL, Label.GAMBLING)
    assert queue.sql(NOW) == [("gambling", 1, False, False, "person", "normal")]
    assert queue.sql("SELECT * FROM findings") == []
    (row,) = queue.do(rows_of, [(1, "")])
    assert row["reasons"] == ["labelled gambling by a person; the model said normal", "nothing found"]
    assert (row["label"], counted(queue)) == ("gambling", {"gambling": 1})

    assert [give(queue, URL, None).outcome for _ in range(2)] == ["removed", "unchanged"]
    assert (queue.sql("SELECT * FROM labelled_sites"), counted(queue)) == (before, {"normal": 1})
    history = queue.sql("SELECT label, is_current FROM label_history ORDER BY label_id")
    assert history == [("porn", False), ("gambling", False), (None, False)]


def test_a_label_waits_for_its_page_and_outlasts_its_death(queue):
    assert give(queue, "a.example", Label.NORMAL).reason == "never scanned, so it is queued"
    assert queue.do(labelled_pages) == ([], 1)
    queue.store(*queue.claim())
    queue.finish(*queue.claim(stage="analyse"), GAMBLING)
    assert queue.sql(NOW) == [("normal", 1, False, False, "person", "gambling")]
    queue.scan(URL, capture=DEAD, **AGAIN)
    assert (queue.sql("SELECT label FROM labelled_sites"), counted(queue)) == ([(None,)], {"dns_error": 1})
    assert "dns_error" in give(queue, URL, Label.PORN).reason
    queue.now += 60
    queue.scan(URL, GAMBLING, **AGAIN)
    assert counted(queue) == {"porn": 1}
    assert [page.capture_id for page in queue.do(labelled_pages)[0]] == [1]


def test_an_import_replaces_a_persons_label_only_when_told_to(queue):
    queue.scan("http://a.example/")
    assert give(queue, "a.example", Label.PORN, Origin.IMPORT).url == "http://a.example/"
    assert give(queue, "a.example", Label.PORN).outcome == "changed"
    assert give(queue, "a.example", Label.PORN, Origin.IMPORT).outcome == "unchanged"
    assert give(queue, "a.example", Label.NORMAL, Origin.IMPORT).outcome == "conflict"
    assert counted(queue) == {"porn": 1}
    assert give(queue, "a.example", Label.NORMAL, Origin.IMPORT, overwrite=True).outcome == "changed"
    assert counted(queue) == {"normal": 1}


def test_every_line_of_an_import_has_an_outcome_and_an_export_reads_back(tmp_path):
    lines = {
        "Reported in May": "skipped",
        " Group ;LABEL;URL": "skipped",
        "=ring;Gambling;hxxps://a[.]example": "labelled",
        ";gambling;a.example": "duplicate",
        ";porn;a.example": "conflict",
        ";spam;b.example": "rejected",
        ";;b.example": "skipped",
        ";normal;not a url": "rejected",
        ";normal;": "rejected",
        ";normal;file:///never/scanned.html": "rejected",
    }
    result = command("label", "import", "-", "--format=jsonl", input="\r\n".join(lines).encode("utf-16"))
    assert [json.loads(row)["outcome"] for row in result.stdout.splitlines()] == list(lines.values())
    assert command("label", "set", "c.example", "Normal", "--no-queue").exit_code == 0
    assert command("sql", "SELECT list, to_capture FROM queue_status", "--format=csv").stdout.endswith(
        "input,1\n"
    )
    exported = command("label", "export").stdout
    assert [row[:4] for row in csv.reader(io.StringIO(exported))][1:] == [
        [URL, "gambling", "'=ring", "import"],
        ["https://c.example/", "normal", "", "person"],
    ]
    assert "2 unchanged" in command("label", "import", "-", input=exported).stderr


def test_a_workbook_and_a_file_without_a_header(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Website", "Class"], ['=HYPERLINK("https://a.example/", "site")', "porn"]):
        sheet.append(row)
    book.save(tmp_path / "labels.xlsx")
    assert [(w.url, w.label) for w in read_wishes(str(tmp_path / "labels.xlsx")) if not w.outcome] == [
        (URL, "porn")
    ]
    (tmp_path / "bare.csv").write_text("a.example,porn\n")
    with pytest.raises(SitesiftError, match="no header row that names the columns url and label"):
        read_wishes(str(tmp_path / "bare.csv"))


CELL = st.text('ab ,;|"é', max_size=6).map(lambda text: f"x{text}x")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;\t|"))
def test_cells_are_read_as_a_spreadsheet_wrote_them(rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("B", "A"), *rows])
    layout = Layout({"a": ["a"], "b": ["b"]}, ["a", "b"])
    records = read_named(io.BytesIO(text.getvalue().encode("utf-8-sig")), "it", layout, 10)
    assert [(record.cells["b"], record.cells["a"]) for record in records[1:]] == rows
