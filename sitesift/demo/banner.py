"""A casino's banner, whose words exist only as pixels."""

import io

from PIL import Image, ImageDraw, ImageFont, ImageOps

SIZE = (1100, 420)
GOLD, RED, PURPLE = "#ffd23f", "#d7182a", "#2a0a55"


def draw_banner() -> bytes:
    banner = ImageOps.colorize(Image.linear_gradient("L").resize(SIZE), PURPLE, "#b0186b")
    pen = ImageDraw.Draw(banner)

    def write(x: int, y: int, text: str, size: int, colour: str) -> None:
        pen.text((x, y), text, colour, ImageFont.load_default(size), "mm", stroke_width=size // 30)

    write(350, 75, "GOLDEN OTTER CASINO", 54, GOLD)
    write(350, 160, "200% WELCOME BONUS", 46, "white")
    write(350, 225, "+ 100 free spins on your first deposit", 32, "white")
    write(350, 272, "Slots, roulette, blackjack and sports betting", 26, "#ffd9ef")
    pen.rounded_rectangle((200, 315, 500, 385), 35, "#19a64a", "white", 3)
    write(350, 350, "PLAY NOW", 38, "white")

    pen.rounded_rectangle((700, 60, 1060, 290), 24, RED, GOLD, 8)
    write(880, 102, "JACKPOT", 44, GOLD)
    for x in (775, 880, 985):
        pen.rounded_rectangle((x - 46, 140, x + 46, 266), 10, "white")
        write(x, 203, "7", 104, RED)
    for x, colour in zip(range(740, 1060, 70), (RED, "#1565c0", "black", "#19a64a", "#f08c00"), strict=True):
        pen.circle((x, 348), 38, colour)
        for angle in range(0, 360, 60):
            pen.arc((x - 38, 310, x + 38, 386), angle, angle + 25, "white", 9)
        pen.circle((x, 348), 21, outline="white", width=2)

    png = io.BytesIO()
    banner.save(png, "PNG")
    return png.getvalue()
