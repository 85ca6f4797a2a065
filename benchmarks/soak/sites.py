"""The list: light pages that each have a text of their own, some with a picture, and hostile ones between."""

import io
from dataclasses import dataclass
from functools import cache
from itertools import chain, cycle, islice
from random import Random

from PIL import Image, ImageDraw, ImageFont

from benchmarks.hostile import ANSWERS, COSTLY, STATES
from benchmarks.hostile.server import Answer, answer
from sitesift.demo.banner import draw_banner
from sitesift.records import Label, State

HOSTILE_SHARE = 0.1
# Of the hostile pages. Each takes many seconds of CPU, so 5,000 pages hold each kind about once.
COSTLY_SHARE = 0.05
EVERYDAY = (
    "The library lends {} books a week, and its reading room is open until eight.",
    "Our bakery makes {} loaves of sourdough bread every morning.",
    "The choir has {} members and rehearses in the town hall.",
    "Bus route {} now stops outside the station and the hospital.",
    "Volunteers planted {} oak trees along the river path.",
    "Room {} of the museum shows pottery and farm tools.",
    "The workshop repaired {} bicycles last spring.",
    "Chapter {} of the manual explains how to clean the filter.",
)
PITCHES = (
    "Play {} online slots for real money at our casino.",
    "Deposit today and claim a casino welcome bonus with {} free spins.",
    "Bet on live roulette, blackjack and baccarat at {} tables.",
    "Sports betting with the best odds: register and get a ${} free bet.",
    "Win the ${} jackpot, with instant withdrawals for VIP players.",
    "Join {} players in our poker room and bet now.",
)
NOTICES = ("This domain is for sale. Buy this domain today for ${}, or make an offer to its owner.",)


@dataclass(frozen=True)
class Kind:
    sentences: tuple[str, ...]
    label: Label | None
    state: State = State.OK
    status: int = 200
    picture: str = ""


GOOD = {
    "everyday": Kind(EVERYDAY, Label.NORMAL),
    "casino": Kind(PITCHES, Label.GAMBLING),
    "with-poster": Kind(EVERYDAY, Label.NORMAL, picture="poster"),
    "with-banner": Kind(("Welcome, visitor {}.",), Label.GAMBLING, picture="banner"),
    "parked": Kind(NOTICES, None, State.PARKED),
    "gone": Kind(EVERYDAY, None, State.HTTP_ERROR, 404),
}
MIX = ("everyday",) * 9 + ("casino",) * 3 + ("with-poster", "with-banner", "parked", "gone")


def paths(count: int) -> list[str]:
    """A good page's path is its kind and its number; a hostile one's is its kind."""
    hostile = round(count * HOSTILE_SHARE)
    costly, random = round(hostile * COSTLY_SHARE), Random(0)
    cheap = [name for name in STATES if name not in COSTLY]
    listed = list(
        chain(
            (f"{kind}/{number}" for number, kind in zip(range(count - hostile), cycle(MIX))),
            islice(cycle(random.sample(cheap, len(cheap))), hostile - costly),
            islice(cycle(random.sample(list(COSTLY), len(COSTLY))), costly),
        )
    )
    random.shuffle(listed)
    return listed


def is_right(path: str, state: str, label: str | None) -> bool:
    if kind := GOOD.get(path.partition("/")[0]):
        return (state, label) == (kind.state, kind.label)
    return state in STATES[path] and label == (Label.NORMAL if state == State.OK else None)


def find(path: str) -> Answer | None:
    name, random = path.partition("/")[0], Random(path)
    if name in ("poster", "banner"):
        return answer(_picture(name, random), kind="image/jpeg")
    if kind := GOOD.get(name):
        picture = f"<img src=/{kind.picture}/{path}>" if kind.picture else ""
        sentences = _sentences(kind.sentences, random)
        text = "".join(f"<p>{sentence}" for sentence in sentences)
        return answer(f"<!doctype html><title>{sentences[0]}</title>{picture}{text}", status=kind.status)
    return ANSWERS.get(path)


def _sentences(choice: tuple[str, ...], random: Random) -> list[str]:
    return [each.format(random.randrange(10, 10**5)) for each in random.sample(choice, min(len(choice), 4))]


def _picture(name: str, random: Random) -> bytes:
    width = random.randrange(500, 1100)
    if name == "banner":
        picture = _banner().resize((width, round(width * random.uniform(0.33, 0.45))))
    else:
        paper = tuple(random.randrange(190, 256) for _ in "RGB")
        picture = Image.new("RGB", (width, random.randrange(120, 500)), paper)
        words = "\n".join(_sentences(EVERYDAY, random)[:2])
        ImageDraw.Draw(picture).text((20, 20), words, "black", ImageFont.load_default(width // 40))
    packed = io.BytesIO()
    picture.save(packed, "JPEG")
    return packed.getvalue()


@cache
def _banner() -> Image.Image:
    return Image.open(io.BytesIO(draw_banner())).convert("RGB")
