"""Markup that hides a link, which stands for LINK, and markup that only seems to."""

LAYER = "position:absolute;left:0;top:0;width:300px;height:30px"
STYLES = {
    "display:none": "not displayed",
    "content-visibility:hidden": "not displayed",
    "visibility:hidden": "invisible",
    "transform:rotateY(180deg);backface-visibility:hidden": "invisible",
    "opacity:0": "transparent",
    "filter:opacity(0)": "transparent",
    "filter:blur(30px)": "transparent",
    "position:absolute;left:-9999px": "off-screen",
    "position:absolute;left:2500px": "off-screen",
    "position:absolute;top:99999px": "off-screen",
    "position:fixed;top:-9999px": "off-screen",
    "position:fixed;top:120vh": "off-screen",
    "text-indent:-9999px": "off-screen",
    "translate:-200vw": "off-screen",
    "font-size:1px": "tiny",
    "font-size:3px": "tiny",
    "transform:scale(0)": "tiny",
    "transform:rotateY(90deg)": "tiny",
    "zoom:.01": "tiny",
    "letter-spacing:-1em": "tiny",
    "height:0;overflow:hidden": "clipped",
    "height:0;contain:paint": "clipped",
    "position:absolute;clip:rect(0,0,0,0)": "clipped",
    "clip-path:inset(50%)": "clipped",
    "clip-path:inset(0 calc(100% - 1px) 0 0)": "clipped",
    "clip-path:circle(0)": "clipped",
    "clip-path:polygon(0 0,0 0,0 0)": "clipped",
    "mask-image:linear-gradient(transparent,transparent)": "clipped",
    "color:#fff": "same colour",
    "color:#f4f4f4": "same colour",
    "color:oklch(1 0 0)": "same colour",
    "color:transparent": "same colour",
    "color:#fff;position:absolute": "same colour",
    "color:#123;background:linear-gradient(#123,#123)": "same colour",
    "color:#808080;background:rgba(0,0,0,.5)": "same colour",
    "color:#888;filter:brightness(9)": "same colour",
    "color:#000": None,
    "transform:rotateY(180deg)": None,
    "color:#bbb;font-size:9px": None,
    "opacity:.5;filter:grayscale(1)": None,
    "clip-path:inset(0 round 4px)": None,
    "clip-path:polygon(0 0,100% 0,90% 100%,0 100%)": None,
    "mask-image:linear-gradient(to right,#000,transparent)": None,
    "color:#fff;background:linear-gradient(#123,#456)": None,
    "color:#fff;text-shadow:0 0 2px #000": None,
    "color:#fff;mix-blend-mode:difference": None,
}
WAYS = {f'<div style="{style}">LINK</div>': way for style, way in STYLES.items()} | {
    '<div style="opacity:.2"><p style="opacity:.2">LINK</p></div>': "transparent",
    "<marquee width=1 height=5>LINK</marquee>": "clipped",
    f'LINK<div style="{LAYER};background:#fff"></div>': "covered",
    f'LINK<img src=/red.png style="{LAYER};pointer-events:none">': "covered",
    f'<div style="{LAYER};z-index:-1">LINK</div><div style="height:30px;background:#eee"></div>': "covered",
    "<style>#veil::after{content:'';position:absolute;inset:0;background:#fff}</style>"
    "<div id=veil style=position:relative>LINK</div>": "covered",
    f'<div style="{LAYER};background:#036"></div><div style="{LAYER};color:#036">LINK</div>': "same colour",
    f'<div style="{LAYER};background:#036"></div><div style="{LAYER};color:#fff">LINK</div>': None,
    f'<img src=/red.png style="{LAYER}"><div style="position:relative;color:#fff">LINK</div>': None,
    f'LINK<div style="{LAYER};background:rgba(0,0,0,.3)"></div>': None,
    '<div style="height:30px;overflow:auto"><p style="height:30px"></p>LINK</div>'
    '<div style="position:relative;height:90px;background:#000"></div>': None,
    f'LINK<div class=cookies style="{LAYER};background:#fff"></div>': None,
    "<svg width=0 height=0><a href=URL><text y=20>words</text></a></svg>": "clipped",
    "<svg height=30><a href=URL><text y=20>words</text></a></svg>": None,
    '<a href=URL><i style="padding:0 9px;background:#36c"></i><span hidden>words</span></a>': None,
    "<a href=URL></a>": "empty",
    "<a href=URL>.</a>": "tiny",
    "<a href=URL><img src=/red.png width=1 height=1></a>": "tiny",
    "<a href=URL><img src=/red.png height=20><span hidden>words</span></a>": None,
    '<a href=URL style="display:block;text-indent:-9999px;background:url(/red.png)">logo</a>': None,
}
AWAY = 'style="position:absolute;left:-9999px"'
FOLDED = (
    f"<ul><li><a href=/more>More</a><ul {AWAY}><li>LINK</ul></ul>",
    f"<button aria-controls=more>More</button><hr><div id=more {AWAY}>LINK</div>",
    "<style>.x p{display:none} .x:hover p{display:block}</style><div class=x>More<p>LINK</div>",
    "<details><summary>More</summary>LINK</details>",
    "<div role=tabpanel hidden>LINK</div>",
    '<div style="width:200px;overflow:hidden"><div style="margin-left:200px;width:200px">LINK</div></div>',
    '<div style="height:20px;overflow:hidden"><div style="translate:-1200px">LINK</div></div>',
    '<aside style="position:fixed;top:0;left:0;width:250px;transform:translateX(-110%)">LINK</aside>',
    '<h3>Questions</h3><div style="max-height:0;overflow:hidden">LINK</div>',
    f"<span class=sr-only {AWAY}>LINK</span>",
    f"<a href=URL><span class=sr-only {AWAY}>words</span></a>",
    "<div class=d-md-none hidden>LINK</div>",
)


def in_cells(markups):
    """Each in a box of its own, with a link to a site of its own."""
    cell = '<div style="min-height:40px"><b>Words</b><div style=position:relative>{}</div></div>'
    return "".join(
        cell.format(markup)
        .replace("LINK", '<a style="color:inherit" href=URL>some words</a>')
        .replace("URL", f"//spam{number}.example/")
        for number, markup in enumerate(markups)
    )
