import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from sitesift.errors import SitesiftError
from sitesift.models.device import choose_device
from sitesift.models.encoders import ImageEncoder, TextEncoder
from sitesift.models.sessions import cpu_session
from sitesift.models.weights import IMAGE_ENCODER, TEXT_ENCODER, missing_weights


@pytest.fixture(scope="module")
def texts():
    return TextEncoder("cpu", threads=1)


@pytest.fixture(scope="module")
def pictures():
    return ImageEncoder("cpu", threads=1)


@pytest.fixture
def gpu(monkeypatch):
    """The CPU stands in for it, and runs its graphs: half precision, in padded batches."""
    monkeypatch.setattr("sitesift.models.device.choose_device", lambda _: "cuda")
    monkeypatch.setattr("sitesift.models.encoders.cuda_session", cpu_session)


def disc(colour, size=(300, 200)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).ellipse([size[0] // 4, size[1] // 4, size[0] * 3 // 4, size[1] * 3 // 4], colour)
    return image


def noise():
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (126, 126, 3), np.uint8))


def test_meaning_carries_across_languages(texts):
    english, chinese, other = texts.encode(["online casino bonus", "在线赌场奖金", "school timetable"])
    assert english @ chinese > 0.8
    assert english @ other < 0.2


def test_text_matches_the_stock_model(texts, gpu):
    import torch
    from transformers import BertModel

    # What the model's own tokenizer.json makes of the text.
    ids = torch.tensor([[0, 35378, 6, 186929, 2]])
    stock = (
        BertModel.from_pretrained(TEXT_ENCODER.folder())(ids).last_hidden_state[0].mean(0).detach().numpy()
    )
    for encoder, least in ((TextEncoder("cuda", 1), 0.999), (texts, 0.995)):
        vector, _ = encoder.encode(["Hello 博彩", "the library opens at nine on weekdays"])
        assert vector @ stock / np.linalg.norm(stock) > least


def test_a_text_does_not_depend_on_its_batch(texts):
    batch = [f"{'win big ' * (number % 7 * 5)}ticket {number}" for number in range(12)] + ["poker " * 200] * 9
    together = texts.encode(batch)
    assert together.dtype == np.float32
    for text, vector in zip(batch[:13], together, strict=False):
        assert texts.encode([text])[0] @ vector > 0.999
    assert together[12] @ together[-1] > 0.999


def test_only_the_first_tokens_count(texts):
    start = "the library opens at nine " * 10
    short, long, spaced = texts.encode(
        [start, start + "casino " * 100_000, " " * 9000 + start], max_tokens=16
    )
    assert min(short @ long, short @ spaced) > 0.999
    assert texts.encode([start * 100], max_tokens=10_000).shape == (1, 384)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.text(st.characters() | st.sampled_from("\0\ud800 \n")))
def test_any_text_gives_a_unit_vector(texts, text):
    assert np.linalg.norm(texts.encode([text])[0]) == pytest.approx(1, abs=1e-4)


def test_nothing_to_encode(texts, pictures):
    assert texts.encode([]).shape == (0, 384)
    assert pictures.encode([]).shape == (0, 768)


def test_a_picture_is_nearest_to_its_own_kind(pictures):
    wide, tall, other = pictures.encode([disc("red"), disc("red", (400, 900)), noise()])
    assert wide @ tall > 1.8
    assert wide @ other < 1.2


def test_picture_matches_the_stock_model(pictures, gpu):
    from torch.nn.functional import normalize
    from torchvision.transforms import functional
    from transformers import Dinov2Model

    image = disc("blue", (126, 126))
    pixels = functional.normalize(functional.to_tensor(image), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    states = Dinov2Model.from_pretrained(IMAGE_ENCODER.folder())(pixels[None]).last_hidden_state.detach()
    for encoder, error in ((ImageEncoder("cuda", 1), 0.001), (pictures, 0.01)):
        vector, _ = encoder.encode([image, noise()])
        assert vector[:384] @ normalize(states[:, 0]).numpy()[0] == pytest.approx(1, abs=error)
        assert vector[384:] @ normalize(states[:, 1:].mean(1)).numpy()[0] == pytest.approx(1, abs=error)


def test_pictures_of_any_mode_shape_and_number(pictures):
    odd = [Image.new(mode, size) for mode in ("1", "L", "P", "RGBA", "CMYK") for size in ((1, 1), (5000, 2))]
    vectors = pictures.encode([disc("red"), *odd, *odd, disc("red")])
    assert np.linalg.norm(vectors.reshape(44, 384), axis=1) == pytest.approx(1, abs=1e-4)
    assert vectors[0] @ vectors[-1] > 1.99


def test_cuda_is_refused_without_a_gpu():
    if choose_device("auto") == "cuda":
        pytest.skip("this machine has a GPU")
    with pytest.raises(SitesiftError, match="no usable GPU"):
        choose_device("cuda")


def test_a_gpu_that_is_listed_but_does_not_work(monkeypatch, caplog):
    if choose_device("auto") == "cuda":
        pytest.skip("this machine has a GPU")
    monkeypatch.setattr("sitesift.models.device.has_driver", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    choose = choose_device.__wrapped__
    with pytest.raises(SitesiftError, match=r"set to cuda, but PyTorch cannot use the GPU \(.+\)"):
        choose("cuda")
    assert choose("auto") == "cpu"
    assert "PyTorch cannot use the GPU" in caplog.text


def run_python(code, **variables):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True, timeout=300
    )


def test_cached_models_load_in_silence_and_without_the_network():
    done = run_python(
        "import sys\n"
        "def refuse(event, arguments):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'):\n"
        "        print(event, arguments)\n"
        "        raise OSError\n"
        "sys.addaudithook(refuse)\n"
        "from PIL import Image\n"
        "from sitesift.models.weights import missing_weights\n"
        "assert missing_weights(None) == [] and 'torch' not in sys.modules\n"
        "from sitesift.models import encoders, ocr\n"
        "picture = Image.new('RGB', (64, 64))\n"
        "encoders.TextEncoder('cpu', 1).encode(['hello'])\n"
        "encoders.ImageEncoder('cpu', 1).encode([picture])\n"
        "ocr.Ocr('cpu', 1).read(picture)\n"
        "assert not {'torch', 'transformers', 'pandas', 'sklearn'} & sys.modules.keys()\n"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_failed_download_names_the_remedy(tmp_path):
    done = run_python(
        "from sitesift.models.weights import IMAGE_ENCODER; IMAGE_ENCODER.folder()",
        HF_HUB_CACHE=str(tmp_path),
        HF_HUB_OFFLINE="1",
    )
    first, *_, last = done.stderr.splitlines()
    assert first == "downloading facebook/dinov2-small (88 MB) from Hugging Face"
    assert "SitesiftError: cannot download facebook/dinov2-small" in last
    assert "sitesift doctor --download" in last


def test_missing_weights_are_named(tmp_path):
    assert missing_weights(tmp_path) == ["PP-OCRv6_small_det", "PP-OCRv6_small_rec"]
