"""Spelling, n-grams and the vocabulary."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitesift.models.ngrams import BUCKETS, hashed_ngrams
from sitesift.models.training.examples import written_rows
from sitesift.models.vocabulary import Vocabulary
from sitesift.models.wording import normalise, unaccented

LANGUAGES = {"en", "zh", "id", "vi", "th", "ko", "ja", "ru", "tr", "es", "pt", "de"}


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ＣＡＳＩＮＯ, 𝐒𝐥𝐨𝐭88!", "casino slot 88"),
        ("ca\u200bsi\u00adno", "casino"),
        ("SportsLiveCasino", "sports live casino"),
        ("My OnlyFans page", "my only fans page onlyfans"),
        ("澳-门-新-葡-京app下载", "澳门新葡京 app 下载"),
        ("BAHİS", "bahis"),
        ("เว็บพนัน Online", "เว็บพนัน online"),
    ],
)
def test_text_has_one_spelling(text, words):
    assert normalise(text) == words


def test_only_latin_letters_lose_their_accents():
    assert unaccented("đánh bạc çevrimiçi เว็บ ガイド й") == "danh bac cevrimici เว็บ ガイド й"


@settings(derandomize=True, max_examples=200)
@given(st.text(st.characters(), max_size=200))
def test_any_text_gives_distinct_buckets_in_range(text):
    words = normalise(text)
    buckets, counts = hashed_ngrams(words)
    assert words == " ".join(words.split())
    assert len(set(buckets)) == len(counts) > 0
    assert buckets.min() >= 0 and buckets.max() < BUCKETS and counts.min() >= 1


def test_shared_words_share_buckets_and_digits_are_alike():
    def buckets(text):
        return set(hashed_ngrams(text)[0])

    assert buckets("roulette") <= buckets("play roulette here")
    assert len(buckets("roulette") & buckets("kindergym")) == 0
    assert np.array_equal(hashed_ngrams("slot 88")[0], hashed_ngrams("slot 77")[0])


def test_terms_match_whole_words_except_in_unspaced_scripts(vocabulary):
    assert not vocabulary.find("a pokerface at the occasino")["gambling"]
    assert vocabulary.find("poker and more poker")["gambling"] == {"poker": 2}
    assert "百家乐" in vocabulary.find("在线玩百家乐游戏")["gambling"]


def test_words_that_news_uses_are_not_jargon(vocabulary):
    terms = vocabulary.find("casinos offer free spins")
    assert set(terms["jargon"]) == {"free spins"}
    assert terms["general"]


def test_ocr_text_may_run_words_together(vocabulary):
    assert not vocabulary.find("claimfreespins")["jargon"]
    assert Vocabulary(run_together=True).find("claimfreespins")["jargon"]


def test_a_language_can_be_left_out(vocabulary):
    assert vocabulary.find("บาคาร่า")["gambling"]
    assert not Vocabulary(without={"th"}).find("บาคาร่า")["gambling"]


def test_the_written_texts_cover_every_label_in_every_promised_language():
    covered = {
        (language, row["label"]) for language, row in written_rows() if None not in (*row, *row.values())
    }
    labels = ("normal", "gambling", "porn", "attraction", "nocontent")
    assert covered >= {(language, label) for language in LANGUAGES for label in labels}
    assert all(None not in (*row, *row.values()) for _, row in written_rows())
