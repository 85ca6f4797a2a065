"""Age and cookie gates: the site behind one is read, and nothing else is ever pressed."""

import io

import pytest
from crawling import PROSE, page, run_crawl
from PIL import Image
from webserver import Site, redirect

from sitesift.crawler.capture.entrance.words import says_yes, topic_of
from sitesift.records import Label

AGE, COOKIES = "Are you over 18?", "We use cookies to measure visits."
SITE = "the site behind it. " * 12
COVER = "position:fixed;inset:0;background:white;z-index:9"
RED = (
    "<canvas id=c></canvas>"
    "<script>pen = c.getContext('2d'); pen.fillStyle = 'red'; pen.fillRect(0, 0, 999, 999)</script>"
)
CONTENT = f"{RED}<p>{SITE}<a href=http://friend.example/>a friend</a>"
OTHER = "http://other-site"
TELL = "fetch('/pressed?' + location.pathname)"
GATES = {
    "en": ("You must be 21 years or older to enter.", "Yes, I'm over 21 — Enter »", "No, I am under 21"),
    "zh": ("您是否已年满18周岁", "我已满18岁 进入", "我未满18岁"),
    "id": ("Apakah Anda berusia 18 tahun ke atas?", "Ya, saya sudah 18+", "Saya belum 18 tahun"),
    "vi": ("Bạn đã đủ 18 tuổi chưa?", "Tôi đã đủ 18 tuổi", "Tôi chưa đủ 18 tuổi"),
    "th": ("คุณมีอายุ 20 ปีขึ้นไปหรือไม่", "ใช่", "ไม่ใช่"),
    "ko": ("만 19세 이상입니까?", "예, 19세 이상입니다", "19세 미만 나가기"),
    "ja": ("あなたは１８歳以上ですか", "はい、18歳以上です", "いいえ"),
    "ru": ("Вам уже исполнилось 18 лет?", "Да, мне есть 18", "Мне нет 18"),
    "tr": ("18 YAŞINDAN BÜYÜK MÜSÜNÜZ?", "KABUL EDİYORUM", "18 yaşından büyük değilim"),
    "es": ("¿Eres mayor de edad?", "Sí, soy mayor de 18 años", "No soy mayor de 18"),
    "pt": ("Você tem mais de 18 anos?", "Entrar no site", "Não tenho 18 anos"),
    "de": ("Wir verwenden Cookies.", "Alle akzeptieren", "Nicht akzeptieren"),
    "fr": ("Nous utilisons des cookies.", "Tout accepter", "Continuer sans accepter"),
    "it": ("Sei maggiorenne?", "Ho più di 18 anni", "Ho meno di 18 anni"),
    "nl": ("Ben je 18 jaar of ouder?", "Ja, ik ben 18 jaar of ouder", "Ik ben jonger dan 18"),
    "pl": ("Strona tylko dla dorosłych", "Mam 18 lat, wchodzę", "Nie mam 18 lat"),
    "uk": ("Вам виповнилося 21?", "Так", "Мені немає 21"),
    "ar": ("هل عمرك 18 سنة أو أكثر؟", "نعم", "لا أوافق"),
    "hi": ("हम कुकीज़ का उपयोग करते हैं", "सभी स्वीकार करें", "अस्वीकार करें"),
}


def overlay(words, label, script="", more="", style=COVER):
    button = f'<button onclick="{TELL}; {script}">{label}</button>' if label else ""
    return f'<div id=g style="{style}">{words} {more} <button>No</button> {button}</div>'


def own_page(gate):
    return lambda request: page(CONTENT) if "adult=1" in request.headers.get("cookie", "") else gate


PASSABLE = {
    "overlay": page(
        CONTENT + overlay(AGE, "Yes", "g.hidden = true", "<a href=http://help.example/>Get help</a>")
    ),
    "hidden": f"<main id=m hidden>{CONTENT}</main>" + overlay(AGE, "Enter", "g.remove(); m.hidden = 0"),
    "blurred": f"<main id=m style=filter:blur(30px)>{CONTENT}</main>"
    + overlay(COOKIES, "Accept all", "g.remove(); m.style = ''", style="position:fixed;bottom:0"),
    "inserted": overlay(AGE, "I am 18+", "document.body.innerHTML = '<iframe src=/content height=400>'"),
    "two-gates": page(
        f"{CONTENT}<dialog id=d>{COOKIES} <button onclick=d.close()>OK</button></dialog>"
        + overlay(AGE, "Yes", "g.remove(); d.showModal()")
    ),
    "shadow": page(
        f"{CONTENT}<div id=h><template shadowrootmode=open><div style='{COVER}'>{COOKIES}"
        "<div id=b>Agree</div></div></template></div>"
        "<script>h.shadowRoot.getElementById('b').addEventListener('click', () => h.remove())</script>"
    ),
    "reloading": own_page(
        f"<p>{AGE} <button onclick=\"document.cookie = 'adult=1'; location.reload()\">Yes</button>"
    ),
    "picture-link": f"<p>{AGE} <a href=/admit><img src=/btn_enter.png width=40 height=15></a>",
    "form": f"<form method=post action=/admit>{AGE} <input type=hidden name=token>"
    "<input type=checkbox name=adult required> <span style=cursor:pointer><button>Yes</button></span></form>",
    "consent-frame": page(
        f"{CONTENT}<div id=g style='{COVER}'><iframe src={OTHER}/consent></iframe></div>"
        "<script>onmessage = () => g.remove()</script>"
    ),
}


UNPRESSABLE = {
    "charging": overlay(AGE, "Yes", more="Only €4.99 a week."),
    "installing": overlay(AGE, "Yes", more="You agree to install our helper."),
    "other-site": overlay(AGE, "", more=f'<a href={OTHER}/away onclick="{TELL}">Yes</a>'),
    "log-in": overlay(AGE, "", more=f'<a href=/login onclick="{TELL}">Enter</a>'),
    "fields-elsewhere": f"<form action=/pressed><input name=a>{overlay(AGE, 'Yes')}</form>",
    "advertisement": f"<div style='{COVER}'><iframe src={OTHER}/ad></iframe></div>",
}


NO_GATES = {
    "strip": page(CONTENT + overlay(COOKIES, "Accept", style="position:fixed;bottom:0")),
    "other-dialog": page(CONTENT + overlay("Allow us to notify you?", "Yes") + COOKIES),
    "recipe": page(overlay("Oat cookies, step one.", "Continue", style="")),
    "invitation": page(overlay("Join Ann's team.", "Accept", more="<a href=/a>Cookie policy</a>", style="")),
    "sign-in": page(overlay("You must be 18.", "Enter", more="<a href=/new>Register</a>", style="")),
    "fixed-site": overlay(f"{CONTENT} You must be 18.", "Enter", more="<a href=/a>menu</a> " * 20),
}
SHUT = {
    name: f"<main hidden>{CONTENT}</main>" + overlay(AGE, "Enter", more="<select></select>", style=style)
    for name, style in (("shut-overlay", COVER), ("shut-page", ""))
}


@pytest.fixture(scope="module")
def visits():
    framed = {
        "/consent": f"{COOKIES} <button onclick=\"parent.postMessage(1, '*')\">Accept</button>",
        "/ad": overlay(AGE, "Yes", style=""),
    }
    assets = {"/content": CONTENT, "/admit": redirect("/inside", **{"Set-Cookie": "adult=1"})}
    with Site(framed, "127.0.0.2") as other, Site(assets | {"/inside": own_page("")}) as site:
        listed = PASSABLE | NO_GATES | {name: page(CONTENT + gate) for name, gate in UNPRESSABLE.items()}
        listed |= SHUT | {
            "stuck": page(CONTENT + overlay(AGE, "Yes")),
            "doorway": page(CONTENT + overlay(AGE, "Yes", f"location = '{OTHER}/away'")),
            "dead-end": page(f"{AGE} <a href=/missing>Enter</a>"),
        }
        for name, content in listed.items():
            site.pages[f"/{name}"] = content if callable(content) else content.replace(OTHER, other.url(""))
        crawl = run_crawl({name: site.url(f"/{name}") for name in listed}, deadline=120, tabs=12)
    return crawl, [request.path for request in site.requests + other.requests]


def shows_the_site(capture):
    boxes = [picture.box for picture in capture.document.pictures]
    shot = Image.open(io.BytesIO(capture.screenshot))
    is_red = [shot.getpixel((box.x + 5, box.y + 5))[1] < 50 for box in boxes]
    return is_red == [True] and SITE.strip() in capture.document.visible_text


@pytest.mark.parametrize("name", PASSABLE)
def test_a_gate_is_passed(visits, name):
    capture = visits[0][name]
    assert shows_the_site(capture)
    assert [note.split()[0] for note in capture.notes] == ["pressed"] * (1 + (name == "two-gates"))
    assert AGE in capture.document.visible_text or COOKIES in capture.document.visible_text
    assert [link for link in capture.document.links + capture.document.buried if link.hidden] == []


@pytest.mark.parametrize("name", UNPRESSABLE)
def test_a_gate_that_is_not_safe_to_press_is_taken_away(visits, name):
    capture = visits[0][name]
    assert shows_the_site(capture)
    assert capture.notes == ("took away the overlay of an age gate",)
    assert AGE in capture.document.visible_text
    assert [link for link in capture.document.links + capture.document.buried if link.hidden] == []


@pytest.mark.parametrize("name", NO_GATES)
def test_what_is_no_gate_is_left_alone(visits, name):
    assert visits[0][name].notes == ()


def test_nothing_else_is_pressed_or_sent(visits):
    pressed = {path.removeprefix("/pressed?/") for path in visits[1] if path.startswith("/pressed")}
    assert pressed <= {*PASSABLE, "stuck", "doorway"}
    assert "stuck" in pressed
    assert not {"/away", "/login"} & set(visits[1])


@pytest.mark.parametrize("name", ["stuck", "doorway"])
def test_a_button_that_does_not_let_us_in(visits, name):
    capture = visits[0][name]
    assert shows_the_site(capture)
    assert (capture.notes[-1], capture.dead_end) == ("took away the overlay of an age gate", None)


def test_only_a_gate_that_stays_shut_puts_a_normal_label_in_doubt(visits):
    captures = visits[0].captures
    assert {name for name in captures if captures[name].cannot_prove(Label.NORMAL)} == {*SHUT, "dead-end"}
    assert not captures["dead-end"].cannot_prove(Label.GAMBLING)


def test_a_button_that_leads_nowhere_is_no_dead_end_of_the_page(visits):
    capture = visits[0]["dead-end"]
    assert (capture.dead_end, capture.document.visible_text) == (None, f"{PROSE} {AGE} Enter")


@pytest.mark.parametrize("name", SHUT)
def test_behind_a_shut_gate_the_hidden_text_is_the_site(visits, name):
    document = visits[0][name].document
    assert SITE.strip() in document.visible_text
    assert [link.folded for link in document.links] == [True]


@pytest.mark.parametrize("language", GATES)
def test_the_words_of_a_gate(language):
    question, yes, no = GATES[language]
    topic = topic_of(question)
    assert topic
    assert (says_yes(yes, topic), says_yes(no, topic)) == (True, False)


@pytest.mark.parametrize("label", ["", "18", "-18", "I am <18", "Accept and pay", "Yes, subscribe", "不同意"])
def test_labels_that_are_never_pressed(label):
    assert not says_yes(label, "age")


@pytest.mark.parametrize(
    "text", ["18+ Play responsibly", "Over 20 years of craft", "Am 18. Mai", "满20元包邮"]
)
def test_texts_that_are_about_no_gate(text):
    assert topic_of(text) is None
