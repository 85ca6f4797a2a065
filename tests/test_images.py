"""`classify image`, its API and its training, with the real OCR, encoders and starters."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
import zxingcpp
from click.testing import CliRunner
from consoles import serving
from PIL import Image, ImageDraw, ImageFont
from sqlalchemy import text as sql

from sitesift.cli.classify import classify
from sitesift.db.engine import open_database
from sitesift.errors import SitesiftError
from sitesift.models.analyser import Analyser
from sitesift.models.modelfile import from_bytes, read_model, read_starter, to_bytes
from sitesift.models.pretrained import Pretrained
from sitesift.models.tasks import task_named
from sitesift.models.tasks.base import Course, Example
from sitesift.records import Box, Capture, Document, Picture, State
from sitesift.settings import Settings, load_settings

PILLS = "Cheapest pills here\nNo prescription\nwww.pills-4u.com"
CASINO = "ONLINE CASINO\n100 FREE SPINS\nDEPOSIT AND WIN"
NOTE = "Dear Sam,\nthe choir meets\nin the hall at six"


@pytest.fixture(scope="module")
def pretrained():
    return Pretrained(Settings(device="cpu"), 2)


@pytest.fixture(autouse=True)
def _load_once(pretrained, monkeypatch):
    for module in ("workers.tasks", "web.classifiers"):
        monkeypatch.setattr(f"sitesift.{module}.Pretrained", lambda *_: pretrained)


def lettered(text, ground="white", ink="black", mode="RGB"):
    picture = Image.new(mode, (256, 128), ground)
    ImageDraw.Draw(picture).text((10, 10), text, ink, ImageFont.load_default(24))
    return picture


def png(picture):
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def qr_code(text):
    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(np.asarray(zxingcpp.write_barcode_to_image(code, scale=4)))


def queued():
    with open_database(load_settings()).connect() as connection:
        return sorted(connection.scalars(sql("SELECT host FROM sites")))


def test_a_folder_gives_a_row_for_each_picture_and_queues_its_urls(tmp_path):
    lettered(NOTE).save(tmp_path / "1 note.jpg")
    (tmp_path / "2 broken.png").write_bytes(png(lettered(NOTE))[:900])
    lettered(NOTE).save(tmp_path / "3 later.gif", save_all=True, append_images=[lettered(PILLS)])
    lettered(PILLS, (255, 255, 255, 0), "white", "RGBA").save(tmp_path / "4 white.webp")
    qr_code("Open\nhttps://prize.example/claim").save(tmp_path / "5 code.png")
    Image.new("RGB", (1, 1)).save(tmp_path / "6 dot.bmp")
    (tmp_path / "notes.txt").write_text("no picture")
    arguments = ["image", "--task", "spam", "--queue", "--format", "jsonl", str(tmp_path)]
    result = CliRunner().invoke(classify, arguments, catch_exceptions=False)
    note, broken, later, white, code, dot = rows = list(map(json.loads, result.stdout.splitlines()))
    assert [row["label"] for row in rows] == ["ham", None, "spam", "spam", "ham", "ham"]
    assert (note["input"], note["error"]) == (str(tmp_path / "1 note.jpg"), None)
    assert "the choir meets" in note["text"] and dot["text"] == ""
    assert "damaged" in broken["error"]
    assert later["domains"] == white["domains"] == ["pills-4u.com"]
    assert code["qr_codes"] == ["Open\nhttps://prize.example/claim"]
    assert code["urls"] == ["https://prize.example/claim"]
    assert queued() == ["prize.example", "www.pills-4u.com"]
    assert "not pictures: 1" in result.stderr


def test_the_api_takes_uploads():
    files = [("files", ("a.png", png(lettered(CASINO)))), ("files", ("b.png", b"junk"))]
    files += [("files", ("c.png", png(qr_code("https://prize.example/claim"))))]
    with serving(open_database(load_settings())) as console:

        def upload(query, fields):
            return console.ask(f"/api/classify/image{query}", "POST", fields=fields, timeout=120)

        rows = upload("?task=banner", files).json()
        assert [(row["input"], row["label"]) for row in rows[:2]] == [("a.png", "gambling"), ("b.png", None)]
        assert queued() == []
        rows = upload("?task=spam&queue=true", files).json()
        assert [each["outcome"] for each in rows[2]["queued"]] == ["queued"]
        assert queued() == ["prize.example"]
        assert upload("?task=cat", files).status == 422
        assert upload("", files[1:2] * 101).status == 413
        assert "/api/classify/image" in console.get("/api").text


def test_lettering_that_a_first_reading_misses_is_read_at_twice_the_size(pretrained, monkeypatch):
    def short_sighted(crops, every_line):
        lines = real(crops, every_line=every_line)
        return [its if crop.image.width > 256 else [] for crop, its in zip(crops, lines, strict=True)]

    real = pretrained.ocr.read_all
    monkeypatch.setattr(pretrained.ocr, "read_all", short_sighted)
    classifier = task_named("spam").load(read_starter("spam"), pretrained)
    (answer,) = classifier.classify([png(lettered(PILLS))])
    assert (answer.label, answer.lines[0].text) == ("spam", "Cheapest pills here")


def page_with(picture):
    words = "The bakery on Mill Street opens at seven, with fresh bread and cakes every day of the week."
    document = Document("Bakery", visible_text=words, pictures=(Picture(Box(0, 0, *picture.size)),))
    return Capture("https://bakery.example/", State.OK, document=document, screenshot=png(picture))


def striped(shift, upright):
    stripes = ((np.arange(128) + shift) // (8 + shift) % 2 * 255).astype(np.uint8)
    plain = np.tile(stripes, (128, 1))
    return Image.fromarray(plain if upright else plain.T).convert("RGB")


@pytest.mark.parametrize("recipe", ["default", "cnn"])
def test_a_trained_banner_model_reaches_files_and_pages(recipe, tmp_path, pretrained, monkeypatch):
    task, examples = task_named("banner"), []
    for number in range(8):
        striped(number, number % 2).save(path := tmp_path / f"{number}.png")
        examples.append(Example(path, task.labels[number % 2], str(number)))
    options = {"augment": "yes"} if recipe == "default" else {"augment": "no", "epochs": "20"}
    model = task.train(recipe, Course(examples, options=options), pretrained, lambda *_: None)
    model = from_bytes(to_bytes(replace(model, facts={"task": "banner"})), "trained")
    unseen = [striped(8, False), striped(8, True)]

    def labels(banner):
        monkeypatch.setattr(pretrained, "promoted", {"banner": banner})
        verdicts = Analyser(read_model(), pretrained).judge(list(map(page_with, unseen)))
        answers = task.load(banner, pretrained).classify(list(map(png, unseen)))
        return [[one.label for one in results] for results in (answers, verdicts)]

    assert labels(model) == [["normal", "gambling"]] * 2
    if recipe == "default":
        assert labels(read_starter("banner")) == [["normal", "normal"]] * 2
        assert task.load(model, pretrained).classify([png(lettered(CASINO))])[0].label == "gambling"
    last = max(model.arrays)
    with pytest.raises(SitesiftError, match="damaged"):
        task.load(replace(model, arrays={**model.arrays, last: model.arrays[last][..., :3]}), pretrained)
    with pytest.raises(SitesiftError, match="no option 'depth'"):
        task.train(recipe, Course(examples, options={"depth": "3"}), pretrained, lambda *_: None)
