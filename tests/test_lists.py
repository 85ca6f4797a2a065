import csv
import gzip
import io
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from sitesift import filekinds
from sitesift.crawler.lists import reader as lists
from sitesift.errors import SitesiftError
from sitesift.textfiles import read_lines

seeded = settings(derandomize=True, deadline=None, max_examples=150)
A, B = "https://a.example/", "https://b.example/"


def read(data):
    return list(lists.read_list(io.BytesIO(data.encode() if isinstance(data, str) else data), "input"))


def results(data):
    return [(entry.line, entry.url or entry.outcome) for entry in read(data)]


def workbook(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "a.example b.example",
        "a.example,b.example",
        f"{A},{B}",
        f'"{A}", "{B}"',
        "a.example; b.example",
        "a.example，b.example",
        "a.example # seen, twice; c.example\nb.example // c.example",
        f"1. a.example\n2){B}",
        "- a.example\n•b.example",
        "1、a.example\n网址：b.example",
        f"First bet: a.example\nsee [the other]({B}) too",
        "a.example mirror of c.example\n2024-03-01 b.example",
        "a [.] example\nhxxps://b[.]example",
        "url\na.example\nb.example",
        "# hosts\n127.0.0.1\tlocalhost\n::1 ip6-localhost\n0.0.0.0 0.0.0.0\n0.0.0.0\ta.example b.example # c",
        "192.0.2.1 a.example\n192.0.2.1\tb.example",
        "[Adblock Plus 2.0]\n! x\n||a.example^\n@@||c.example^\nc.example,d.example##.ad\n/ad[0-9]/\n"
        "||ad*.c.example^\n||c.example^$badfilter\n||*.b.example^$third-party,important",
        "address=/a.example/b.example/0.0.0.0",
        'server=/a.example/\nlocal-zone: "b.example." refuse',
        "1,a.example\n2,b.example",
        "Top sites,\n,\n#N/A,a.example\n2,b.example",
        f"It moved to {A}.\n0.0.0.0 b.example ; note",
        "https://ann:p,w;d@a.example b.example",
        "a.example,192.0.2.1\nb.example,192.0.2.2",
        f"{A},bet\n{B},bet",
        f"a.example,{A},1\nb.example,{B},2",
        "sep=;\nnote;site\nx,y;a.example\n;b.example",
        "URL report;;\n;;\nNo;Site address;Reported by\n1;a.example;c.example\n2;b.example;d.example\n;;",
        "Source,https://c.example/export\nid,url,ip\n1,a.example,192.0.2.1\n2,b.example,192.0.2.2",
        "Reporter IP\tmail\twhat\n192.0.2.1\tann@c.example\ta.example\n192.0.2.2\tbo@c.example\tb.example",
        f"# feed\n# id,url,feed_link\n1,{A},https://c.example/1\n2,{B},https://c.example/2",
        "referrerUrl,domain\nhttps://c.example/,a.example\nhttps://c.example/,b.example",
        "#,网址,备注\n1,a.example,赌博\n2,b.example,赌博",
        "| site | note |\n|---|---|\n| a.example | x |\n| b.example | y |",
        'url,note\na.example,"never closed\nb.example,"fine"',
        'note,url\n"x, y" ,a.example\nz,b.example',
        'id,url\n1,"a.example\nb.example"',
        "url,note\na.example\nurl,note\nb.example",
    ],
)
def test_formats(text):
    entries = read(text)
    assert [entry.url for entry in entries if entry.outcome != "skipped"] == [A, B]


@pytest.mark.parametrize(
    "urls",
    [
        [f"{A}x,y", f"{B}x,y"],
        [f"{A}x;jsessionid=1", f"{B}x;jsessionid=2"],
        [f"{A}?to=1,{B}", f"{B}?ids=1,2,c.example"],
        [f"{A};id=1", f"{B};id=2"],
        [f"{A}@48.1,11.5,12z", B],
        [f"{A}?u={B},x", f"{B}?u={A},y"],
    ],
)
def test_commas_in_urls_do_not_make_a_table(urls):
    assert [entry.url for entry in read("\n".join(urls))] == urls
    assert [entry.url for entry in read("\n".join(["url", *urls]))] == [None, *urls]


def test_a_label_or_a_date_after_a_path_makes_a_table():
    assert results(f"{A}x,gambling\n{B}y,other") == [(1, f"{A}x"), (2, f"{B}y")]
    assert results(f'"{A}x,y","z"\n"{B}y","z"') == [(1, f"{A}x,y"), (2, f"{B}y")]


def test_every_line_is_accounted_for():
    text = "a.example\n\n# note\nftp://c.example\nno such thing\nhttps://exa mple.com\n"
    text += f"{B} http://[\n{A}my file.pdf"
    assert results(text) == [
        (1, A),
        (3, "skipped"),
        *[(line, "rejected") for line in (4, 5, 6)],
        (7, B),
        (7, "rejected"),
        (8, f"{A}my%20file.pdf"),
    ]


def test_rows_keep_their_line_numbers():
    text = 'url,note\na.example,"two\n\nlines"\n,none\nnonsense,x\nb.example,x'
    assert results(text) == [(1, "skipped"), (2, A), (5, "rejected"), (6, "rejected"), (7, B)]


@pytest.mark.parametrize("form", ["{}", "# {}", "url,n\n{},1", "{} b.example", "{}:bad", "url,n\n,{}"])
def test_no_entry_holds_a_password(form):
    assert "s3cret" not in repr(read(form.format("https://ann:s3cret@a.example")))


def test_workbook():
    sites = [["Bets in March"], [], ["No", "Site"], [1, '=HYPERLINK("https://a.example/", "Bet A")'], [2, 7]]
    data = workbook(Notes=[["by the desk"]], Sites=sites, More=[["b.example"]])
    assert results(data) == [(1, "skipped"), (1, "skipped"), (3, "skipped"), (4, A), (5, "rejected"), (1, B)]
    assert read(data)[4].reason.endswith("(sheet Sites)")


def test_gzip(monkeypatch):
    data = gzip.compress("1,a.example\n2,b.example\n".encode("utf-16"))
    assert results(data) == [(1, A), (2, B)]
    monkeypatch.setattr(filekinds, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(SitesiftError, match="unpacks to more"):
        read(data)


def zipped(name):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr(name, "a.example")
    return saved.getvalue()


REFUSED = {
    "a web page, not a list": "\n<html>\n<a href='https://a.example/'>".encode("utf-16"),
    "JSON": '[\n "https://a.example/"\n]',
    "web archive, .* only from a file": gzip.compress(b"WARC/1.0\r\n\xff\0"),
    "whole rows in one cell": '"id,url,note"\n"1,https://a.example/,x"',
    "sheet Data has whole rows": workbook(Data=[["id;url;note"], ["1;https://a.example/;x"]]),
    "PDF": b"%PDF-1.7\n",
    ".xls": b"\xd0\xcf\x11\xe0\xa1\xb1",
    "binary": random.Random(1).randbytes(4000),
    "damaged gzip": gzip.compress(b"a.example\n" * 99)[:-9],
    "zip archive or a document": zipped("list.txt"),
    "damaged workbook": zipped("xl/workbook.xml"),
    "no column": workbook(Sums=[["a", "b"], [1, 2]]),
    "columns 2 old and 3 new": "n,old,new\n1,a.example,b.example",
    "no column holds": "what,reporter ip\nspam,192.0.2.1",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(cause):
    with pytest.raises(SitesiftError, match=cause):
        read(REFUSED[cause])


@pytest.mark.parametrize("before", [0, 20_000])
@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        *[("\u200bé\u2028🎰\x0c\x85!", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32")],
        ("bücher.example", "utf-16-le"),
        ("bücher.example", "cp1252"),
        ("序号,网址,备注", "gbk"),
        ("пример.рф", "cp1251"),
        ("a.example,在线赌场 真人百家乐", "gbk"),
        ("a.example,온라인 카지노", "cp949"),
        ("線上賭場，註冊送彩金", "big5"),
    ],
)
def test_encodings(line, encoding, before):
    lines = ["https://a.example/"] * before + [line]
    assert list(read_lines(io.BytesIO("\r\n".join(lines).encode(encoding)), "input")) == lines


def test_line_endings():
    stream = io.BytesIO(b"a\rb\r\n\nc\n")
    assert list(read_lines(stream, "input")) == ["a", "b", "", "c"]
    assert not stream.closed


def test_an_encoding_that_changes_late_is_an_error():
    with pytest.raises(SitesiftError, match="stops being utf-8"):
        list(read_lines(io.BytesIO("赌博网站\n".encode() * 100_000 + b"caf\xe9\n"), "input"))


@seeded
@given(st.lists(st.text("ab ,;\t\"'\n", max_size=9), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_notes_leave_the_address_column_alone(notes, delimiter):
    rows = [[note, f"{A}{index},x"] for index, note in enumerate(notes)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([["note", "url"], *rows])
    assert [entry.url for entry in read(text.getvalue())] == [None, *(url for _, url in rows)]


@seeded
@given(st.lists(st.sampled_from([A, "b.example", "url", "0.0.0.0", "||", *" \n\t,;|#[]()*/:@-é\u200b"])))
def test_any_text_gives_an_entry_for_each_line_or_a_message(pieces):
    text = "".join(pieces)
    try:
        entries = read(text)
    except SitesiftError:
        return
    assert {entry.line for entry in entries} == {
        n for n, line in enumerate(text.split("\n"), 1) if line.strip()
    }
    assert all(entry.url or entry.reason for entry in entries)
