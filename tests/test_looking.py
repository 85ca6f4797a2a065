"""Which pictures get how much of a look, with an encoder that sees a picture's logit in its colour."""

import numpy as np
import pytest
from PIL import Image

from sitesift.models.encoders import GLANCE_SIDE, GLIMPSE_SIDE
from sitesift.models.heads import Linear
from sitesift.models.memo import Memo
from sitesift.models.pictures import Crop
from sitesift.models.views.image import ImageView

FIRST_COLUMN = Linear(np.eye(840, 1, dtype=np.float32), np.zeros(1, np.float32))


class Colorimeter:
    def encode(self, images, side):
        channel = {GLIMPSE_SIDE: 0, GLANCE_SIDE: 1}.get(side, 2)
        return np.array([[image.getpixel((0, 0))[channel] - 100] * 768 for image in images], np.float32)


def picture(glimpse, glance, close=0, size=(200, 200)):
    return Crop.of(Image.new("RGB", size, (100 + glimpse, 100 + glance, 100 + close)))


@pytest.fixture
def looks_of(monkeypatch):
    monkeypatch.setattr("sitesift.models.views.image._glimpse_head", lambda: FIRST_COLUMN)

    def looks_of(*pages):
        looks = ImageView(Colorimeter(), FIRST_COLUMN, FIRST_COLUMN).look_over(pages)
        return [[looks.get(crop) for crop in page] for page in pages]

    return looks_of


def test_only_a_doubtful_glimpse_earns_a_glance_and_only_an_unclear_glance_a_close_look(looks_of):
    page = [picture(-6, -9), picture(-3, -8), picture(0, 1, close=2), picture(9, 9, size=(20, 20))]
    assert looks_of(page, []) == [[-6, -8, 2, None], []]


def test_the_main_picture_always_gets_a_glance(looks_of):
    assert looks_of([picture(-6, 7, size=(400, 400)), picture(-6, -9)]) == [[7, -6]]


def test_a_convincing_look_spares_the_other_pictures_of_its_page_alone(looks_of):
    convinced = [picture(1, 6), picture(2, 7), picture(0, 8)]
    mistaken = [picture(1, 5), picture(2, -5), picture(0, 9)]
    assert looks_of(convinced, mistaken) == [[1, 7, 0], [5, -5, 9]]


def test_a_memo_computes_each_new_item_once_even_beyond_its_size():
    memo, asked = Memo(2), []

    def shout(words):
        asked.append(words)
        return map(str.upper, words)

    assert memo.recall("abac", "abac", shout) == list("ABAC")
    assert memo.recall("ca", "ca", shout) == list("CA")
    assert asked == [["a", "b", "c"], ["a"]]
