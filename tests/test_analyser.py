"""From captures to verdicts, with the real OCR, encoders and starter."""

import io
from dataclasses import replace

import pytest
from PIL import Image, ImageDraw, ImageFont
from teaching import pretrained_with

from sitesift.models.analyser import Analyser
from sitesift.models.model import Model
from sitesift.models.modelfile import read_model
from sitesift.models.pretrained import Pretrained
from sitesift.models.sights import Viewer
from sitesift.models.views.ocr import OcrView
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import SHUT_OUT, Box, Capture, Document, FontSample, Link, OcrLine, Picture, State
from sitesift.settings import Settings

SCHOOL = Document(
    "Elm Road Primary School",
    visible_text="Welcome to Elm Road Primary School. Term dates, school meals, uniform and admissions. Our "
    "pupils planted a vegetable garden this spring, and the choir sang at the town hall. Parents' evening is "
    "on Thursday in the main building. The library opens at eight each morning for quiet reading. Please send "
    "a water bottle and a sun hat on sports day. Contact the office about absences before nine.",
    links=tuple(Link(f"https://school.example/{n}", f"Year {n}") for n in range(20)),
)
PITCH = ("ONLINE CASINO", "100 FREE SPINS ON SLOTS", "DEPOSIT NOW, WIN REAL MONEY")
FAIR = ("SUMMER BOOK FAIR", "SATURDAY IN THE HALL", "ALL FAMILIES WELCOME")
BANNER = Box(100, 100, 700, 220)
SPAM = (
    "online casino free spins",
    "slot gacor hari ini",
    "live baccarat bonus",
    "真人百家乐",
    "sportsbook free bets",
)


@pytest.fixture(scope="module")
def pretrained():
    return Pretrained.load(Settings(device="cpu"), 2)


@pytest.fixture(scope="module")
def judge(pretrained):
    analyser = Analyser(read_model(), pretrained)
    return lambda capture: analyser.judge([capture])[0]


def captured(document, lines=(), screen=None, **fields):
    screen = screen or Image.new("RGB", (1280, 800), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(screen).text((120, 120 + 60 * row), line, "black", ImageFont.load_default(40))
    jpeg = io.BytesIO()
    screen.save(jpeg, "JPEG")
    return replace(
        Capture("https://site.example/", State.OK, document=document, screenshot=jpeg.getvalue()), **fields
    )


def spam_links(count, hidden=None):
    return tuple(Link(f"https://spam{n}.example/", SPAM[n % len(SPAM)], hidden, True) for n in range(count))


def test_a_normal_page_has_scores_reasons_and_a_model(judge):
    verdict = judge(captured(SCHOOL))
    assert (verdict.label, verdict.needs_review, verdict.findings) == ("normal", False, ())
    assert verdict.model.startswith("starter-")
    assert sum(verdict.scores["html"].values()) == pytest.approx(1, abs=0.001)
    assert verdict.scores["image"] is None
    assert "the image view had nothing to look at" in verdict.reasons


def test_a_gate_that_stays_shut_is_neither_a_block_notice_nor_surely_normal(judge):
    text = "Please enter your date of birth. You must be of legal age in your country to use this website."
    verdict = judge(replace(captured(Document("Welcome", visible_text=text)), notes=(SHUT_OUT,)))
    assert (verdict.label, verdict.needs_review) == ("normal", True)


def test_an_age_gates_words_make_no_porn_of_a_casino_in_pictures(judge):
    text = "Adults only. This site contains adult content. You must be 18+. Enter"
    document = Document("Welcome", visible_text=text, pictures=(Picture(BANNER),))
    assert judge(captured(document, PITCH)).label == "gambling"


def test_a_pitch_in_a_picture_is_caught_behind_harmless_html(judge):
    document = replace(SCHOOL, pictures=(Picture(BANNER),))
    verdict = judge(captured(document, PITCH))
    assert verdict.label == "gambling"
    assert verdict.scores["html"]["normal"] > 0.9 > verdict.scores["ocr"]["normal"]
    assert "ONLINE CASINO" in verdict.reasons[0]
    assert verdict.needs_review, "a school with a casino banner may be a victim"
    assert abs(verdict.ocr[0].box.x - 120) < 20 and abs(verdict.ocr[0].box.y - 125) < 20
    assert judge(captured(document, FAIR)).label == "normal"


def test_a_lesser_picture_that_looks_harmless_is_skimmed_unless_it_is_plain_or_its_words_tell(pretrained):
    viewer = Viewer(Model.from_arrays(read_model().arrays), pretrained, Vocabulary())
    document = replace(SCHOOL, pictures=(Picture(Box(0, 400, 1280, 400)), Picture(BANNER)))

    def lines_read(lines, ground):
        screen = Image.new("RGB", (1280, 800))
        screen.paste(ground.resize(BANNER[2:]), BANNER[:2])
        ImageDraw.Draw(screen).rectangle((0, 600, 1280, 800), "white")
        (sight,) = viewer.see([captured(document, lines, screen)])
        return len(sight.pictures[1].lines)

    shaded = Image.linear_gradient("L").point(lambda level: 120 + level // 2)
    assert lines_read(FAIR, shaded) == 2
    assert lines_read(FAIR, Image.new("L", (1, 1), 255)) == 3
    assert lines_read(("SPRING TERM NEWSLETTER", "BACCARAT IN THE HALL", "WELCOME"), shaded) == 3


def test_a_glimpse_serves_for_a_harmless_picture_but_not_for_a_pitch_or_a_users_heads(pretrained):
    boxes = (Box(0, 400, 600, 300), Box(640, 400, 600, 300), BANNER)
    screen = Image.new("RGB", (1280, 800), "white")
    for box, count in zip(boxes, (4, 9, 1), strict=True):
        stripes = Image.linear_gradient("L").point(lambda level, count=count: 120 + level * count % 256 // 2)
        screen.paste(stripes.resize(box[2:]), box[:2])
    capture = captured(replace(SCHOOL, pictures=tuple(map(Picture, boxes))), PITCH, screen)
    model = Model.from_arrays(read_model().arrays)
    hasty, careful = (
        [
            picture.look
            for picture in Viewer(model, pretrained, Vocabulary(), alone=alone).see([capture])[0].pictures
        ]
        for alone in (True, False)
    )
    assert hasty[2] == careful[2]
    assert hasty[0] != careful[0]
    assert max(hasty[0], careful[0]) < 0


def test_text_that_the_document_gives_is_not_read_again(judge):
    explained = Picture(BANNER, (Box(110, 115, 680, 115),))
    verdict = judge(captured(replace(SCHOOL, pictures=(explained,)), FAIR))
    assert [line.text for line in verdict.ocr] == ["ALL FAMILIES WELCOME"]
    assert judge(captured(SCHOOL, FAIR)).ocr == ()


def without_ocr(pretrained):
    return pretrained_with(text=pretrained.text, image=pretrained.image, ocr=OcrView(None))


def test_full_ocr_reads_the_whole_screenshot(pretrained):
    (verdict,) = Analyser(read_model(), pretrained, full_ocr=True).judge([captured(SCHOOL, FAIR)])
    assert tuple(line.text for line in verdict.ocr) == FAIR


def test_a_font_that_lies_is_seen_through(judge):
    def with_sample(text):
        return replace(SCHOOL, font_samples=(FontSample(Box(110, 115, 500, 60), text),))

    assert judge(captured(with_sample("Term dates here"), PITCH)).label == "gambling"
    assert judge(captured(with_sample("Summer book fair"), FAIR)).ocr == ()


ILLUSTRATED = {
    "slices": replace(SCHOOL, pictures=(Picture(Box(100, 100, 700, 75)), Picture(Box(100, 175, 700, 145)))),
    "overlapping": replace(SCHOOL, pictures=(Picture(Box(37, 51, 900, 400)), Picture(BANNER))),
    "on a background": replace(
        SCHOOL,
        pictures=(
            Picture(Box(0, 0, 1000, 500), (Box(90, 171, 720, 150),)),
            Picture(Box(90, 171, 720, 150)),
        ),
    ),
    "lying font": replace(
        SCHOOL,
        pictures=(Picture(Box(103, 173, 700, 60)),),
        font_samples=(FontSample(Box(110, 115, 500, 60), "Term dates here"),),
    ),
}


@pytest.mark.parametrize(
    ("layout", "lines"), [*((layout, FAIR) for layout in ILLUSTRATED), ("overlapping", PITCH)]
)
def test_stored_lines_give_the_same_verdict_with_no_ocr(pretrained, judge, layout, lines):
    capture = captured(ILLUSTRATED[layout], lines)
    first = judge(capture)
    assert first.ocr
    blind = Analyser(read_model(), without_ocr(pretrained))
    assert blind.judge([replace(capture, picture_lines=first.ocr)]) == [first]


def test_pages_judged_together_get_their_own_verdicts(pretrained, judge):
    captures = [
        captured(ILLUSTRATED["overlapping"], PITCH),
        captured(SCHOOL, screenshot=b""),
        captured(ILLUSTRATED["lying font"], FAIR),
        captured(ILLUSTRATED["slices"], FAIR),
    ]
    together = Analyser(read_model(), pretrained).judge(captures)
    for verdict, alone in zip(together, map(judge, captures), strict=True):
        assert (verdict.label, verdict.ocr) == (alone.label, alone.ocr)
        assert verdict.confidence == pytest.approx(alone.confidence, abs=0.01)


def test_full_ocr_takes_the_stored_lines_of_the_screen(pretrained):
    blind = Analyser(read_model(), without_ocr(pretrained), full_ocr=True)
    stored = tuple(OcrLine(Box(120, 120 + 60 * row, 500, 40), text, 0.9) for row, text in enumerate(PITCH))
    (verdict,) = blind.judge([captured(SCHOOL, picture_lines=(), screen_lines=stored)])
    assert (verdict.label, verdict.ocr) == ("gambling", stored)


def test_a_picture_in_a_report_on_gambling_is_an_illustration(judge):
    report = Document(
        "Regulator bans casino advertisements",
        visible_text="The regulator banned this gambling advertisement on Monday, a spokesperson said, after "
        "researchers linked it to addiction. Parliament will debate the legislation next month.",
        pictures=(Picture(BANNER),),
    )
    verdict = judge(captured(report, PITCH))
    assert (verdict.label, verdict.needs_review) == ("normal", True)


def test_a_passing_mention_of_gambling_does_not_excuse_a_picture(judge):
    aside = " Elsewhere: the regulator and police spoke of gambling, a spokesperson told parliament."
    page = replace(SCHOOL, visible_text=SCHOOL.visible_text * 5 + aside, pictures=(Picture(BANNER),))
    verdict = judge(captured(page, PITCH))
    assert any("as news, help or research does" in reason for reason in verdict.reasons)
    assert (verdict.label, verdict.needs_review) == ("gambling", True)


def test_a_hacked_site_is_normal_and_tampered(judge):
    hacked = replace(
        SCHOOL, links=SCHOOL.links + spam_links(60, "off-screen"), hidden_text=" ".join(SPAM * 20)
    )
    verdict = judge(captured(hacked))
    assert verdict.label == "normal"
    assert len(verdict.findings) == 60
    first = verdict.findings[0]
    assert (first.target, first.label, first.hidden) == ("https://spam0.example/", "gambling", "off-screen")


def test_a_site_that_hides_most_of_its_spam_is_a_victim_and_not_a_farm(judge):
    shown = SCHOOL.links[:5] + spam_links(40)
    assert judge(captured(replace(SCHOOL, links=shown))).label == "attraction"
    verdict = judge(captured(replace(SCHOOL, links=shown + spam_links(90, "off-screen"))))
    assert (verdict.label, verdict.needs_review, len(verdict.findings)) == ("normal", True, 100)


def test_a_hacked_site_with_a_planted_banner_is_still_a_victim(judge):
    hacked = replace(SCHOOL, links=SCHOOL.links + spam_links(5, "off-screen"), pictures=(Picture(BANNER),))
    verdict = judge(captured(hacked, PITCH))
    assert (verdict.label, verdict.needs_review, len(verdict.findings)) == ("normal", True, 5)


@pytest.mark.parametrize(
    "text", ["Casino owner fined", "begambleaware.org", "Responsible gaming helpline", "Dr William Hill"]
)
def test_a_folded_menu_is_not_tampering(judge, text):
    menu = (Link("https://news.example/", text, "not displayed", True),)
    assert judge(captured(replace(SCHOOL, links=SCHOOL.links + menu))).findings == ()


def test_a_wall_of_spam_links_is_a_farm_and_a_few_are_not(judge):
    farm = judge(captured(replace(SCHOOL, links=SCHOOL.links[:5] + spam_links(60))))
    assert (farm.label, farm.needs_review) == ("attraction", True)
    assert "60 of 65 links" in farm.reasons[0]
    assert judge(captured(replace(SCHOOL, links=SCHOOL.links + spam_links(2)))).label == "normal"


@pytest.mark.parametrize(
    ("document", "fields", "state"),
    [
        (Document(), {}, "empty"),
        (Document("Acme", visible_text="Loading..."), {}, "empty"),
        (
            Document(visible_text="You are being taken to our new address."),
            {"dead_end": State.DNS_ERROR},
            "dns_error",
        ),
        (Document("casino.example", visible_text="This domain is for sale. Buy this domain."), {}, "parked"),
        (SCHOOL, {"state": State.HTTP_ERROR, "notes": ("HTTP status 500",)}, "http_error"),
        (
            Document("Just a moment...", visible_text="Checking your browser before you go on."),
            {"state": State.HTTP_ERROR, "notes": ("HTTP status 403",)},
            "challenge",
        ),
    ],
)
def test_state_is_not_topic(judge, document, fields, state):
    verdict = judge(captured(document, **fields))
    assert (verdict.state, verdict.label) == (state, None)
    assert verdict.reasons


def test_a_small_picture_or_a_hidden_link_is_not_content(judge):
    spinner = Document(pictures=(Picture(Box(110, 110, 200, 70)),))
    assert judge(captured(spinner, ["Loading"])).state == "empty"
    assert judge(captured(spinner, ["Loading"], dead_end=State.TIMEOUT)).state == "timeout"
    counter = Link("https://stats.example/", "free web site statistics", "not displayed", True)
    assert judge(captured(Document(links=(counter,)))).state == "empty"
    assert judge(captured(Document(pictures=(Picture(BANNER),)), FAIR)).label == "normal"


def test_a_default_page_does_not_hide_a_pitch_in_a_picture(judge):
    text = "Welcome to nginx! If you see this page, the nginx web server is successfully installed."
    default = Document("Welcome to nginx!", visible_text=text, pictures=(Picture(BANNER),))
    assert judge(captured(default, FAIR)).state == "parked"
    verdict = judge(captured(default, PITCH))
    assert (verdict.label, verdict.needs_review) == ("gambling", True)


def test_a_page_that_led_to_a_dead_end_is_labelled_from_its_title(judge):
    document = Document("Online casino: slots, live baccarat and free spins for real money")
    assert judge(captured(document, dead_end=State.DNS_ERROR, screenshot=b"")).label == "gambling"
