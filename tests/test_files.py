"""Every reader gives the clean file's result, however the file was saved or handed over."""

import csv
import gzip
import io
import json
import os
import re
import zipfile

import pytest
from commands import command as run
from openpyxl import Workbook
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from PIL import Image

from sitesift.crawler.lists.prose import read_prose
from sitesift.crawler.sources import open_sources
from sitesift.errors import SitesiftError
from sitesift.exports.allowing import names_in
from sitesift.textfiles import filled_lines, name_of, open_input
from sitesift.workers.datasets import Dataset
from sitesift.workers.label_files import read_wishes
from sitesift.workers.table import _read_rows

SHOP, NEWS = "https://shop.example.com/", "https://news.example.org/"
TEXTS = ['He took 5,000; then said "pay more"', "They posted my pictures"]
ROWS = [
    ["url", "text", "label", "split", "screenshot"],
    [SHOP, TEXTS[0], "gambling", "train", "shots\\1.png"],
    [NEWS, TEXTS[1], "normal", "test", "shots/1.png"],
]


def rows_of(*arguments, input=None):
    return [json.loads(row) for row in run(*arguments, "--format=jsonl", input=input).stdout.splitlines()]


def as_csv(delimiter=",", encoding="utf-8", end="\r\n", above="", **options):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=end, **options).writerows(ROWS)
    return (above + text.getvalue()).encode(encoding)


def as_xlsx(*sheets, links=()):
    book = Workbook()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    for cell, target in dict(links).items():
        sheet[cell].hyperlink = target
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def edited(workbook, pattern, replacement):
    """For what Excel writes and openpyxl does not."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(saved := io.BytesIO(), "w") as new:
        parts = {name: re.subn(pattern, replacement, old.read(name)) for name in old.namelist()}
        assert any(count for _, count in parts.values())
        for name, (content, _) in parts.items():
            new.writestr(name, content)
    return saved.getvalue()


def with_shared_string(workbook, item):
    """Excel keeps texts in a table, where openpyxl writes them in their cells."""
    entry = f'<Override PartName="/xl/texts.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    with zipfile.ZipFile(saved := io.BytesIO(edited(workbook, b"</Types>", entry.encode())), "a") as book:
        table = f'<sst xmlns="{SHEET_MAIN_NS}"><si>{item}</si></sst>'
        book.writestr("xl/texts.xml", table, zipfile.ZIP_DEFLATED)
    return saved.getvalue()


def with_first_url(cell):
    return [ROWS[0], [cell, *ROWS[1][1:]], ROWS[2]]


SAVED = {
    "clean": as_csv(end="\n"),
    "Excel, CSV UTF-8": as_csv(encoding="utf-8-sig"),
    "Excel, German": as_csv(";", "cp1252", above="Verdächtige Seiten, März;;;;\r\n;;;;\r\n"),
    "Excel, Russian": as_csv(";", "cp1251", above="Подозрительные сайты за март;;;;\r\n"),
    "Excel, Turkish": as_csv(";", "cp1254", above="Şüpheli siteler, Ağustos;;;;\r\n"),
    "Excel, Chinese": as_csv(",", "gbk", above="三月可疑网站,,,,\r\n"),
    "Excel, Japanese": as_csv(",", "cp932", above="三月の不審なサイト,,,,\r\n"),
    "Excel, Unicode text": as_csv("\t", "utf-16"),
    "Excel, Macintosh": as_csv(",", "mac_roman", "\r", above="Sites signalés,,,,\r"),
    "sep=;": as_csv(";", "utf-8-sig", above="sep=;\r\n"),
    "sep=^": as_csv("^", above="sep=^\r\n"),
    "PowerShell": as_csv(encoding="utf-16", above="#TYPE System.Object\r\n", quoting=csv.QUOTE_ALL),
    "gzip": gzip.compress(as_csv()),
    "xlsx, gzipped": gzip.compress(as_xlsx(ROWS)),
    "xlsx, a row on each sheet": as_xlsx([["Notes"]], ROWS[:2], ROWS[::2]),
    "xlsx, HYPERLINK": as_xlsx(with_first_url(f'=HYPERLINK("{SHOP}", "Shop")')),
    "xlsx, attached links": as_xlsx(
        with_first_url("Shop"),
        links={"A2": SHOP, "A3": "https://stale.example/", "C3": "https://wiki.example/"},
    ),
    "xlsx, formula": edited(
        as_xlsx(with_first_url("=LOWER(Z1)")),
        rb"><f>LOWER\(Z1\)</f><v ?(/>|></v>)",
        b' t="str"><f>LOWER(Z1)</f><v>%b</v>' % SHOP.encode(),
    ),
    "xlsx, a shared string in two styles": with_shared_string(
        edited(as_xlsx(with_first_url(7)), b't="n"><v>7<', b't="s"><v>0<'),
        f"<r><t>{SHOP[:9]}</t></r><r><rPr><b/></rPr><t>{SHOP[9:]}</t></r>",
    ),
    "xlsx, carriage return": as_xlsx(with_first_url(f"{SHOP}_x000D_\n")),
    "xlsx, odd styles": edited(as_xlsx(ROWS), rb"<fill>.*?</fill>", b"<fill/>"),
}


def complaints(file):
    with open_input(file) as stream:
        return [text for _, text in read_prose(stream, name_of(file), None, print)]


READERS = {
    "list": (lambda file: [e.url for s in open_sources([file]) for e in s.entries if e.url], [SHOP, NEWS]),
    "allow list": (
        lambda file: [n for _, n in names_in(file) if n],
        ["shop.example.com", "news.example.org"],
    ),
    "labels": (
        lambda file: [(w.url, w.label) for w in read_wishes(file) if w.outcome != "skipped"],
        [(SHOP, "gambling"), (NEWS, "normal")],
    ),
    "pages": (
        lambda file: list({row.id: (row.url, row.is_test) for row in _read_rows(file)[0]}.values()),
        [(SHOP, False), (NEWS, True)],
    ),
    "task": (lambda file: [one.item for one in Dataset("complaint", file, None).examples], TEXTS),
    "complaints": (complaints, TEXTS),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("form", SAVED)
def test_every_reader_takes_every_form(tmp_path, reader, form):
    (tmp_path / "shots").mkdir()
    Image.new("RGB", (9, 9)).save(tmp_path / "shots/1.png")
    (tmp_path / "table").write_bytes(SAVED[form])
    read, expected = READERS[reader]
    assert read(str(tmp_path / "table")) == expected


@pytest.mark.parametrize("reader", ["list", "labels", "task", "complaints"])
def test_process_substitution(reader):
    near, far = os.pipe()
    with os.fdopen(near, "rb"):
        with os.fdopen(far, "wb") as pipe:
            pipe.write(SAVED["gzip"])
        read, expected = READERS[reader]
        assert read(f"/dev/fd/{near}") == expected


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"\.xls"),
        (SAVED["gzip"][:-9], "damaged gzip"),
        (SAVED["xlsx, HYPERLINK"][:-90], "damaged workbook"),
        (edited(as_xlsx(ROWS), rb"</sheetData>", b""), "damaged workbook"),
    ],
    ids=range(4),
)
def test_every_reader_names_what_it_cannot_read(tmp_path, reader, content, cause):
    (tmp_path / "table").write_bytes(content)
    with pytest.raises(SitesiftError, match=cause):
        READERS[reader][0](str(tmp_path / "table"))


@pytest.mark.parametrize("reader", ["task", "complaints"])
@pytest.mark.parametrize("text", ["a line,66\n" * 200, "a,66\n" + "b" * 140_000], ids=["lines", "characters"])
def test_a_text_too_long_for_a_cell_does_not_become_rows(tmp_path, reader, text):
    (tmp_path / "table").write_text(f'text,label\n"{text}",67')
    with pytest.raises(SitesiftError, match="line 2 opens a quote that does not close within"):
        READERS[reader][0](str(tmp_path / "table"))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (b"<c/>" * 200_001, "over 200,000 XML tags"),
        (b'<c t="s"><v>0</v></c>' * 5000, "unpacks to more than"),
    ],
    ids=["empty cells", "one shared string"],
)
def test_a_small_workbook_cannot_fill_the_memory(cells, cause):
    book = with_shared_string(edited(as_xlsx([[1]]), b"</row>", cells + b"</row>"), f"<t>{'a' * 30_000}</t>")
    with pytest.raises(SitesiftError, match=cause):
        list(read_prose(io.BytesIO(book), "it", None, print))


def test_a_workbook_is_not_taken_for_lines_of_text():
    with pytest.raises(SitesiftError, match="a workbook or a zip archive, not text"):
        list(filled_lines(io.BytesIO(as_xlsx(ROWS)), "it"))


def test_what_a_table_passes_over_is_told(tmp_path):
    (path := tmp_path / "table.xlsx").write_bytes(
        as_xlsx([*ROWS, ["# later"], ["Total", None, 133]], ROWS[1:])
    )
    assert Dataset("complaint", str(path), None).notes == [
        "Passed over, as a comment: line 4 of sheet S1",
        "Passed over, as a total: line 5 of sheet S1",
        "Passed over, as not under a header: line 1 of sheet S2, and 1 more",
    ]
    assert "skipped as not under a header: 2" in run("label", "import", path).stderr


def test_two_columns_of_one_name_are_refused(tmp_path):
    (path := tmp_path / "labels.csv").write_text("url,label,Label\na.example,porn,normal")
    with pytest.raises(SitesiftError, match="two columns called label"):
        read_wishes(str(path))


def test_a_history_of_labels_imports_as_the_labels_that_stand(database, tmp_path, monkeypatch):
    for command in ("set a.test porn", "set b.test porn", "set a.test normal", "unset b.test"):
        run("label", *command.split())
    history = run("label", "export", "--history").stdout
    monkeypatch.delenv("SITESIFT_DATABASE_URL", raising=False)
    monkeypatch.setenv("SITESIFT_HOME", str(tmp_path))
    assert [(row["outcome"], row["reason"]) for row in rows_of("label", "import", "-", input=history)][
        1:3
    ] == [
        ("skipped", "replaced by line 4"),
        ("skipped", "replaced by line 5"),
    ]
    assert [(row["url"], row["label"], row["origin"]) for row in rows_of("label", "export")] == [
        ("https://a.test/", "normal", "import")
    ]


def test_the_allow_list_from_a_file():
    rows = rows_of(
        "allow", "import", "-", "--note=desk", input=f"# ours\n{SHOP}a\n*.edu.cn\nhttp://a.nosuch\nno"
    )
    assert [row["outcome"] for row in rows] == ["skipped", "allowed", "allowed", "rejected", "rejected"]
    assert [(row["name"], row["note"]) for row in rows_of("allow", "list")] == [
        ("edu.cn", "desk"),
        ("shop.example.com", "desk"),
    ]


TITLED = [["Suspicious sites, March"], [], ["No", "Site address", "Reported by"]]
TITLED += [[1, SHOP, "desk"], [2, "news.example.org", "desk"]]
KNOWN_TO_BREAK_TOOLS = {
    "a mark and CRLF": (f"\ufeff{SHOP}\r\n{NEWS}\r\n\r\n".encode(), [SHOP, NEWS]),
    "UTF-16": (f"{SHOP}\r\n{NEWS}\r\n".encode("utf-16"), [SHOP, NEWS]),
    "ports": (
        b"shop.example.com:8080\nnews.example.org:8443/login\n",
        ["https://shop.example.com:8080/", "https://news.example.org:8443/login"],
    ),
    "a hosts file": (
        b"# blocklist\n127.0.0.1 localhost\n0.0.0.0 0.0.0.0\n0.0.0.0 shop.example.com # seen twice\n"
        b"0.0.0.0\tnews.example.org www.example.net\n",
        [*["skipped"] * 3, SHOP, NEWS, "https://www.example.net/"],
    ),
    "defanged": (b"hxxps://shop[.]example[.]com/a\nnews(.)example(.)org\n", [f"{SHOP}a", NEWS]),
    "a title row": (
        "\n".join(";".join(map(str, [*row, "", "", ""][:3])) for row in TITLED).encode(),
        [*["skipped"] * 3, SHOP, NEWS],
    ),
    "a title row in xlsx": (as_xlsx(TITLED), [*["skipped"] * 2, SHOP, NEWS]),
    "mixed": (
        f'"{SHOP}"\nHTTPS://SHOP.EXAMPLE.COM:443/#top\n*.news.example.org\nbücher.example.com\n'
        "file:///etc/passwd\njavascript:alert(1)\nnot a url\n".encode(),
        [SHOP, "duplicate", NEWS, "https://xn--bcher-kva.example.com/", *["rejected"] * 3],
    ),
}


@pytest.mark.parametrize("case", KNOWN_TO_BREAK_TOOLS)
def test_lists_through_the_command(tmp_path, case):
    content, expected = KNOWN_TO_BREAK_TOOLS[case]
    (tmp_path / "list").write_bytes(content)
    rows = rows_of("queue", tmp_path / "list")
    assert [row["url"] if row["outcome"] == "queued" else row["outcome"] for row in rows] == expected
    assert all(row["reason"] and row["line"] > 4 for row in rows if row["outcome"] == "rejected")


def test_a_web_page_queues_nothing():
    page = '<!DOCTYPE html>\n<html><head><link href="https://cdn.example.com/a.css"></head></html>'
    result = run("queue", "-", input=page)
    assert (result.exit_code, "is a web page, not a list" in result.stderr) == (1, True)
    assert rows_of("sql", "SELECT * FROM queue_status") == []
