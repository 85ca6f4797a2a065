import subprocess
from unittest.mock import Mock

import pytest
from PIL import Image, ImageDraw, ImageFont

from sitesift.errors import SitesiftError
from sitesift.models.device import GpuError
from sitesift.models.ocr import MAX_SIDE, TILE_OVERLAP, Ocr
from sitesift.models.sessions import CUDA, onnxruntime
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
STRIP = picture((300, 22), ("Daily lottery results", (4, 1), 16))
SLOTS = picture((240, 80), ("SLOTS", (20, 10), 50))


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
    assert texts(ocr.read(STRIP)) == ["Daily lottery results"]
    assert ocr.read_lines([STRIP]) == ["Daily lottery results"]


@pytest.mark.parametrize("size", [(0, 0), (1, 1), (7, 7), (9000, 1), (9000, 8), (8, 3000), (300, 200)])
def test_a_blank_of_any_shape_has_no_text(ocr, size):
    blank = Image.new("RGB", size, "white")
    assert ocr.read(blank) == []
    assert ocr.read_lines([blank]) == [""]


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK"])
def test_any_mode(ocr, mode):
    assert texts(ocr.read(SLOTS.convert(mode))) == ["SLOTS"]


def test_pictures_read_together_are_read_as_alone(ocr):
    images, limits = [SLOTS, Image.new("RGB", (2, 2)), STRIP, BANNER], [None, None, None, 1]
    assert ocr.read_all(images, limits) == list(map(ocr.read, images, limits, strict=True))


@pytest.fixture
def gpu_is_seen(monkeypatch):
    """PyTorch has a GPU, and ONNX Runtime has not."""
    if CUDA in onnxruntime.get_available_providers():
        pytest.skip("onnxruntime-gpu is installed")
    monkeypatch.setattr("sitesift.models.device.choose_device", lambda _: "cuda")


@pytest.mark.parametrize(
    ("listed", "cause"), [([], "onnxruntime-gpu is not installed"), ([CUDA], "cannot load its CUDA provider")]
)
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_ocr_never_leaves_the_gpu_in_silence(gpu_is_seen, monkeypatch, caplog, listed, cause):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [*listed, "CPUExecutionProvider"])
    monkeypatch.setattr("sitesift.models.sessions._start_cuda", lambda: None)
    with pytest.raises(SitesiftError, match=f"set to cuda, but OCR cannot use the GPU.*{cause}"):
        Ocr("cuda", 1)
    assert texts(Ocr("auto", 1).read(SLOTS)) == ["SLOTS"]
    assert cause in caplog.text


def test_the_batches_of_a_gpu(gpu_is_seen, monkeypatch):
    """The CPU stands in for it, and then fails as it would."""
    monkeypatch.setattr("sitesift.models.networks.cuda_session", onnxruntime.InferenceSession)
    monkeypatch.setattr("sitesift.models.networks.PIXELS_PER_BATCH", 2 * 160 * 320)
    ocr = Ocr("cuda", 1)
    read = ocr.read_all([SLOTS, STRIP, SLOTS], [None] * 3)
    assert list(map(texts, read)) == [["SLOTS"], ["Daily lottery results"], ["SLOTS"]]
    monkeypatch.setattr(
        onnxruntime.InferenceSession, "run_with_iobinding", Mock(side_effect=RuntimeError("full"))
    )
    with pytest.raises(GpuError, match=r"the GPU failed \(full\)"):
        ocr.read(SLOTS)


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
