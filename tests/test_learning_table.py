"""Training and evaluation on a researcher's table, and the HTML report."""

import re
from html.parser import HTMLParser

import pytest
from PIL import Image
from teaching import pretrained_with, prose, school_fixture  # noqa: F401

from sitesift.errors import SitesiftError
from sitesift.models.pretrained import Pretrained
from sitesift.records import Box, Label, OcrLine
from sitesift.workers.assessing import assess
from sitesift.workers.table import Table

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)

MARKUP = "<script>alert(1)</script><a href=//evil.example>"


class CountingOcr:
    readings = 0

    def read(self, crop, *, every_line):
        self.readings += 1
        return [OcrLine(crop.box, "in pixels", 0.9)]


def tags_of(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_a_table_is_trained_on_and_evaluated_but_never_promoted(school, tmp_path, monkeypatch):
    ocr = CountingOcr()
    monkeypatch.setattr(Pretrained, "load", lambda *_: pretrained_with(ocr=ocr))
    monkeypatch.setattr(school.recipe, "labels_needed", lambda *_: {Label.GAMBLING: 1})
    pages = {"a": ("casino", "a"), "b": ("casino", "b"), "mirror": ("casino", "b"), "c": (MARKUP, "c")}
    for name, (title, seed) in pages.items():
        (tmp_path / f"{name}.html").write_text(f"<title>{title}</title><p>{prose(seed)}")
    for name, colour in (("a", "red"), ("d", "blue")):
        Image.new("RGBA", (2560, 100), colour).save(tmp_path / f"{name}.png")
    table = tmp_path / "table.csv"
    table.write_text(
        "screenshot,html,label,split\na.png,a.html,gambling,train\n,mirror.html,gambling,train\n"
        "d.png,,normal,unlabelled\n,b.html,gambling,test\n,c.html,attraction,test\n"
    )
    version, ruling, _ = school.train(table=str(table), rounds=1)
    assert (ruling.decision, school.versions.active()) == ("undecided", school.versions.starter)
    assert school.said[0].startswith("1 rows are left out of training")
    (lesson,) = school.recipe.lessons
    (labelled,), (unlabelled,) = lesson.labelled, lesson.unlabelled
    assert (labelled.capture.document.title, unlabelled.label) == ("casino", None)
    assert [picture.box for picture in labelled.capture.document.pictures] == [Box(0, 0, 1280, 50)]
    assert [line.text for line in unlabelled.capture.picture_lines] == ["in pixels"]
    assert (school.train(table=str(table), rounds=1).version, ocr.readings) == (version, 2)
    assert school.sql("SELECT count(*) FROM sites") == [(0,)]

    material = Table(str(table), school.settings, lambda *_: None)
    assessment, report = assess(
        school.engine, school.versions.load(version), material, school.settings, lambda *_: None
    )
    assert [(r.truth, r.label) for r in assessment.results] == [
        ("gambling", "gambling"),
        ("attraction", "normal"),
    ]
    tags = tags_of(report)
    assert "&lt;script&gt;alert(1)" in report
    assert not {tag for tag, _ in tags} & {"script", "a", "link"}
    assert [attributes["src"][:15] for _, attributes in tags if "src" in attributes] == ["data:image/jpeg"]
    assert sum(tag == "polyline" for tag, _ in tags) == 2


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("gone.png,,normal,train", "No such file"),
        ("table.csv,,normal,train", "cannot identify image"),
        (",table.csv,normal,train", "no HTML file"),
        (",,normal,train", "neither a screenshot nor"),
        (",,,test", "not one of the labels"),
        (",,normal,holdout", "the split must be"),
    ],
)
def test_a_faulty_row_is_named(school, tmp_path, row, fault):
    (tmp_path / "table.csv").write_text(f"screenshot,html,label,split\n{row}\n")
    with pytest.raises(SitesiftError, match=f"table.csv, line 2: .*{re.escape(fault)}"):
        school.train(table=str(tmp_path / "table.csv"))
