import subprocess

import pytest
from PIL import Image, ImageDraw, ImageFont

from sitesift.errors import SitesiftError
from sitesift.models.ocr import MAX_SIDE, TILE_OVERLAP, Ocr
from sitesift.models.weights import DETECTOR


@pytest.fixture(scope="module")
def ocr():
    return Ocr("cpu", threads=2)


def picture(size, *lines, font=ImageFont.load_default):
    image = Image.new("RGB", size, "navy")
    for text, position, height in lines:
        ImageDraw.Draw(image).text(position, text, "yellow", font(height))
    return image


def texts(lines):
    return [line.text for line in lines]


BANNER = picture(
    (640, 220), ("play today", (400, 26), 24), ("Welcome", (20, 30), 24), ("CASINO BONUS", (20, 110), 64)
)


def test_lines_come_in_reading_order_with_their_boxes(ocr):
    lines = ocr.read(BANNER)
    assert texts(lines) == ["Welcome", "play today", "CASINO BONUS"]
    assert lines[2].box[:2] == pytest.approx((20, 118), abs=16)
    assert lines[2].confidence > 0.9


def test_max_lines_keeps_the_largest(ocr):
    assert texts(ocr.read(BANNER, max_lines=1)) == ["CASINO BONUS"]


def test_chinese(ocr):
    path = subprocess.check_output(["fc-match", "--format=%{file}", "Noto Sans CJK SC"], text=True)
    image = picture(
        (400, 90), ("注册即送彩金", (20, 10), 48), font=lambda size: ImageFont.truetype(path, size)
    )
    assert texts(ocr.read(image)) == ["注册即送彩金"]


@pytest.mark.parametrize("shift", [0, 13, 26])
def test_a_tall_picture_gives_each_line_once(ocr, shift):
    rows = [(f"Table {number} is open", (10, shift + 40 * number), 22) for number in range(38)]
    lines = ocr.read(picture((256, 1600), *rows))
    assert texts(lines) == [text for text, _, _ in rows]
    assert [line.box.y for line in lines] == pytest.approx([y for _, (_, y), _ in rows], abs=10)


@pytest.mark.parametrize("top", [MAX_SIDE - TILE_OVERLAP - 60, MAX_SIDE - 110, MAX_SIDE - 60])
def test_a_large_line_across_two_tiles(ocr, top):
    assert texts(ocr.read(picture((400, 1500), ("POKER", (30, top), 110)))) == ["POKER"]


def test_boxes_of_a_wide_picture_are_in_its_own_pixels(ocr):
    (line,) = ocr.read(picture((4000, 300), ("JACKPOT", (3000, 100), 80)))
    assert line.text == "JACKPOT"
    assert line.box[:2] == pytest.approx((3000, 110), abs=25)


def test_a_thin_strip(ocr):
    strip = picture((300, 22), ("Daily lottery results", (4, 1), 16))
    assert texts(ocr.read(strip)) == ["Daily lottery results"]
    assert ocr.read_line(strip) == "Daily lottery results"


@pytest.mark.parametrize("size", [(0, 0), (1, 1), (7, 7), (9000, 1), (9000, 8), (8, 3000), (300, 200)])
def test_a_blank_of_any_shape_has_no_text(ocr, size):
    blank = Image.new("RGB", size, "white")
    assert ocr.read(blank) == []
    assert ocr.read_line(blank) == ""


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK"])
def test_any_mode(ocr, mode):
    assert texts(ocr.read(picture((240, 80), ("SLOTS", (20, 10), 50)).convert(mode))) == ["SLOTS"]


def test_a_named_folder_without_weights(tmp_path):
    with pytest.raises(SitesiftError, match=r"must hold inference\.onnx.*sitesift doctor --download"):
        Ocr("cpu", 1, tmp_path)


def test_damaged_weights(tmp_path):
    folder = DETECTOR.location(tmp_path)
    folder.mkdir()
    for name in DETECTOR.files:
        (folder / name).write_text("damaged")
    with pytest.raises(SitesiftError, match="cannot load PP-OCRv6_small_det from"):
        Ocr("cpu", 1, tmp_path)
