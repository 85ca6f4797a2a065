import csv
import io
import json
import logging
import unicodedata
from contextlib import redirect_stdout

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from sitesift.cli.output import print_rows, say
from sitesift.cli.table import table_lines
from sitesift.errors import SitesiftError
from sitesift.logs import configure_logging

CONTROLS = "\x00\x07\x1b\x7f\x85\x9b\r\n\t\u061c\u200e\u200f\u2028\u2029\u202a\u202e\u2066\u2069"
ORDINARY = "在线赌场 ภาษาไทย Tiếng Việt می\u200cخواهم 👩\u200d🏫"
TEXTS = st.text(st.sampled_from(CONTROLS + '=+-@,;"\\ a赌') | st.characters(codec="utf-8"), max_size=30)


def printed(style, *rows):
    with redirect_stdout(io.StringIO()) as output:
        print_rows(style, ["a", "b"], rows)
    return output.getvalue()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS)
def test_any_text_is_one_inert_line(text):
    for style, count in (("table", 2), ("jsonl", 1), ("csv", 2)):
        lines = printed(style, [text, {text: [text]}]).split("\n")[:-1]
        assert len(lines) == count
        assert not [c for c in "".join(lines) if c in CONTROLS or unicodedata.category(c) == "Cc"]
    assert json.loads(printed("jsonl", [text, [text]])) == {"a": text, "b": [text]}


@pytest.mark.parametrize("style", ["table", "jsonl", "csv"])
def test_ordinary_text_is_untouched(style):
    assert ORDINARY in printed(style, [ORDINARY, None])


@pytest.mark.parametrize("formula", ["=CMD()", "+1", "-1+A1", "@SUM(A1)", "  =CMD()", "＝CMD()", '=A(1;"2")'])
def test_csv_disarms_formulas_and_keeps_numbers(formula):
    assert list(csv.reader(io.StringIO(printed("csv", [formula, -1]))))[1] == [f"'{formula}", "-1"]


def test_messages_are_one_inert_line(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logging()
    say("赌\x1b[2J\nb\u202e")
    logging.getLogger("sitesift").warning("at %s", "赌\x1b[2J\nb\u202e")
    shown = r"赌\u001b[2J\u000ab\u202e"
    assert capsys.readouterr().err == f"{shown}\nsitesift: at {shown}\n"


def table(room, *rows):
    return list(table_lines(["title", "label", "reason"], iter(rows), room, ["reason"]))


@pytest.mark.parametrize("room", [40, 80, 160])
def test_wide_characters_line_up_and_fit(room):
    lines = table(room, ["在线赌场" * 30, "gambling", ""], ["Bakery", "gambling", ""])
    assert max(map(cell_len, lines)) <= room
    assert len({cell_len(line.partition("gambling")[0]) for line in lines[1:]}) == 1


def test_a_reason_moves_below_its_row_rather_than_being_cut():
    row = ["Bakery", "normal", "pass --allow-address 127.0.0.1 to visit it"]
    assert table(80, row)[1:] == table(None, row)[1:] == ["  ".join(row)]
    assert table(36, row)[1:] == ["Bakery  normal", "    pass --allow-address 127.0.0.1", "    to visit it"]


def test_nothing_is_cut_in_a_file():
    assert "x" * 5000 in printed("table", ["x" * 5000, 1])


def test_rows_before_a_failure_are_printed(capsys):
    def rows():
        yield ["first"]
        raise SitesiftError("unreadable")

    with pytest.raises(SitesiftError):
        print_rows("table", ["a"], rows())
    assert capsys.readouterr().out == "a\nfirst\n"
