"""Picture files as people save them, folders, copies, and the addresses in OCR's text. No model is loaded."""

import io
import os
import struct
import zlib
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from sitesift.models.images import files
from sitesift.models.images.classifier import ImageAnswer
from sitesift.models.images.duplicates import distinct
from sitesift.models.images.files import BadImage, frames_of
from sitesift.models.images.folders import Listing
from sitesift.records import Box, OcrLine
from sitesift.workers.images import row_of


def lettered(text="Free spins\nPlay now", ground="white", ink="black", mode="RGB"):
    picture = Image.new(mode, (240, 120), ground)
    ImageDraw.Draw(picture).text((10, 10), text, ink, ImageFont.load_default(30))
    return picture


def saved(picture, kind="PNG", **options):
    picture.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def gap(one, other):
    return np.abs(np.asarray(one, int) - np.asarray(other, int)).mean()


def turned(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(lettered().rotate(90, expand=True), kind, exif=exif)


def sixteen_bit():
    return saved(Image.fromarray(np.asarray(lettered().convert("L"), np.uint16) * 257))


AS_SAVED = {
    **{kind: saved(lettered(), kind) for kind in files.FORMATS},
    **{f"turned {kind}": turned(kind) for kind in ("JPEG", "PNG", "WEBP", "AVIF")},
    "CMYK": saved(lettered().convert("CMYK"), "JPEG"),
    "progressive": saved(lettered(), "JPEG", progressive=True),
    "damaged EXIF": saved(lettered(), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f"),
    "second picture": saved(lettered(), "MPO", save_all=True, append_images=[lettered("Other")]),
    "16-bit": sixteen_bit(),
    "palette": saved(lettered().convert("P")),
    "black on nothing": saved(lettered(ground=(0, 0, 0, 0), mode="RGBA")),
}


@pytest.mark.parametrize("way", AS_SAVED)
def test_each_way_of_saving_shows_the_same_picture(way):
    (frame,) = frames_of(AS_SAVED[way])
    assert (frame.mode, frame.size) == ("RGB", (240, 120))
    assert gap(frame, lettered()) < 3


def test_white_lettering_on_nothing_can_be_seen():
    frames = frames_of(saved(lettered(ground=(255, 255, 255, 0), ink="white", mode="RGBA")))
    assert gap(frames[-1], lettered(ground=files.GREY, ink="white")) < 1


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "AVIF"])
def test_a_pitch_in_one_frame_of_many_is_kept(kind):
    frames = [lettered(" " * (number % 20) + ".") for number in range(30)]
    frames[17] = lettered()
    kept = frames_of(saved(frames[0], kind, save_all=True, append_images=frames[1:], duration=50))
    assert len(kept) <= files.FRAMES_KEPT
    assert min(gap(frame, lettered()) for frame in kept) < 3


def claiming(width, height):
    content = bytearray(saved(lettered()))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def test_a_bad_file_says_what_is_wrong(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe.png")
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    monkeypatch.setattr(files, "MAX_FRAMES", 2)
    for source, fault in [
        (b"", "empty"),
        (b"<html>", "not a JPEG"),
        (saved(lettered(), "TIFF"), "not a JPEG"),
        (AS_SAVED["JPEG"][:1500], "damaged"),
        (AS_SAVED["PNG"][:1500], "damaged"),
        (claiming(10_000, 10_000), "65 megapixels"),
        (claiming(100_000, 100_000), "65 megapixels"),
        (saved(lettered(), "GIF", save_all=True, append_images=[lettered("a"), lettered("b")]), "too long"),
        (tmp_path / "pipe.png", "not an ordinary file"),
        (tmp_path / "huge.png", "larger than 50 MB"),
        (tmp_path / "gone.png", "No such file"),
    ]:
        with pytest.raises(BadImage, match=fault):
            frames_of(source)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(AS_SAVED)), st.integers(0, 400), st.binary(min_size=1, max_size=2))
def test_a_damaged_file_gives_frames_or_is_refused(way, place, damage):
    content = AS_SAVED[way]
    try:
        frames = frames_of(content[:place] + damage + content[place + len(damage) :])
    except BadImage as error:
        assert str(error).startswith(("it ", "the "))
    else:
        assert {frame.mode for frame in frames} == {"RGB"}


def test_a_folder_gives_each_picture_once_in_order(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("a.JPG", "b/no suffix", os.fsdecode(b"c\xff.png"), "._a.JPG"):
        (tmp_path / name).write_bytes(AS_SAVED["PNG"])
    for name in ("notes.txt", "d.jpg"):
        (tmp_path / name).write_text("no picture")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    listing = Listing([tmp_path, tmp_path / "notes.txt"])
    assert [path.name for path in listing.paths] == [
        "a.JPG",
        "no suffix",
        "c\udcff.png",
        "d.jpg",
        "notes.txt",
    ]
    assert listing.passed_over == 3


def scene(seed):
    return Image.frombytes("RGB", (12, 9), Random(seed).randbytes(324)).resize((320, 240))


def test_copies_and_unreadable_files_are_not_learnt_from(tmp_path):
    captioned = scene(1)
    ImageDraw.Draw(captioned).text((20, 20), "Buy now", "red")
    contents = {
        "ham one": saved(scene(1)),
        "ham same": saved(scene(1), "BMP"),
        "ham smaller": saved(scene(1).resize((200, 150)), "JPEG", quality=70),
        "spam captioned": saved(captioned),
        "ham other": saved(scene(2)),
        "ham disputed": saved(scene(3)),
        "spam disputed": saved(scene(3)),
        "spam broken": b"GIF89a",
        "spam words": saved(lettered("Cheap pills\nOrder today")),
        "spam reworded": saved(lettered("Cheap loans\nApply today")),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    kept = distinct(
        [tmp_path / name for name in contents], [name.split()[0] for name in contents], lambda *_: None
    )
    groups = {example.item.name: example.group for example in kept}
    assert list(groups) == ["ham one", "spam captioned", "ham other", "spam words", "spam reworded"]
    assert groups["ham one"] == groups["spam captioned"] != groups["ham other"]


@pytest.mark.parametrize(
    ("text", "confidence", "hosts"),
    [
        ("Visit WWW. LUCKY-SPIN .COM today", 0.9, ["www.lucky-spin.com"]),
        ("www,pills4u,net", 0.9, ["www.pills4u.net"]),
        ("https : / /win. example/claim", 0.7, ["win.example"]),
        ("slot88 . vip", 0.9, ["slot88.vip"]),
        ("go to bestmeds. com", 0.9, ["bestmeds.com"]),
        ("http://shop.com. Then call us", 0.9, ["shop.com"]),
        ("www.shop.com. Top prices", 0.9, ["www.shop.com"]),
        ("Symbol: SPSY.PK Price 0.05", 0.99, []),
        ("Prices fell. Net profit rose. Online sales too", 0.99, []),
        ("write to sales@shop.com", 0.99, []),
        ("vertise.cn RainedO", 0.7, []),
    ],
)
def test_addresses_are_mended_and_not_invented(text, confidence, hosts):
    row, _ = row_of("", ImageAnswer("spam", 0.9, [OcrLine(Box(0, 0, 9, 9), text, confidence)]))
    assert [url.split("/")[2] for url in row.urls] == hosts
    assert row.domains == [host.removeprefix("www.") for host in hosts]
    assert row.text == text
