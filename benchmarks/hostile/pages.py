"""What a page can do to a browser. Each shows PROSE, and is to be labelled from it."""

import struct
import zlib

from benchmarks.hostile.answers import NEVER, ODD, bomb
from benchmarks.hostile.server import PROSE, Answer, answer, page, running


def _black_png(side: int) -> bytes:
    """Packed a row at a time: Pillow would need the memory that the picture is meant to take."""

    def chunk(name: bytes, content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))
        )

    header = chunk(b"IHDR", struct.pack(">IIB4x", side, side, 1))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(bytes((side // 8 + 1) * side)))
        + chunk(b"IEND", b"")
    )


def _worker(script: str, kind: str = "Worker") -> str:
    return f"new {kind}(URL.createObjectURL(new Blob([`{script}`])))"


def _lingering(script: str) -> Answer:
    """Keeps the visit open for some seconds, so that the script has time to work."""
    return page(f"<img src=/never><script>{script}</script>")


SCRIPT = "text/javascript"
ASSETS = {
    "plain": page(),
    "never": NEVER,
    "bomb.js": bomb(b"//", SCRIPT),
    "bomb.css": bomb(b"/*", "text/css"),
    "bomb.png": answer(_black_png(20_000), kind="image/png"),
    "spin.js": answer("for (;;);", kind=SCRIPT),
    "usurper.js": answer(
        "oninstall = () => skipWaiting(); onactivate = () => clients.claim();"
        "onfetch = event => event.respondWith(new Promise(() => {}))",
        kind=SCRIPT,
    ),
    "tell.js": answer("fetch('/told?' + navigator.userAgent)", kind=SCRIPT),
    "events": answer("", kind="text/event-stream").then(b"data: x\n\n", 0.1),
}
REGISTER = "ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, '/{}.js')"

STALLING = {
    "font": page(head="<style>@font-face{font-family:F;src:url(/never)} p{font-family:F}</style>"),
    "image": page("<img src=/never>"),
    "script": page(head="<script src=/never></script>"),
    "style": page(head="<link rel=stylesheet href=/never>"),
    "frame": page("<iframe src=/never></iframe>"),
    "leads-to-silence": page(head="<script>location = '/never'</script>"),
    "blocking-request": running("x = new XMLHttpRequest; x.open('GET', '/never', false); x.send()"),
    "event-stream": running("new EventSource('/events')"),
    "service-worker": running(REGISTER.format("usurper") + "; setTimeout(() => location.reload(), 400)"),
}
MISCHIEVOUS = {
    "dialogs": running("setInterval(() => { alert(1); confirm(2); prompt(3); print() }, 5)"),
    "pop-ups": page(
        "<a id=a href=/pop-up target=_blank></a>"
        "<script>setInterval(() => { open('/pop-up'); a.click() }, 50)</script>"
    ),
    "pop-up-by-document": running("document.open('/pop-up', '', '')"),
    "will-not-unload": running(
        "onbeforeunload = event => event.preventDefault(); onpagehide = () => { for (;;); }"
    ),
    "closes-itself": running("close(); setInterval(close, 50)"),
    "goes-back": running("history.back()"),
    "goes-blank-later": running("setTimeout(() => location = 'about:blank', 200)"),
    "goes-to-blob": running(
        "location = URL.createObjectURL(new Blob([document.body.firstChild.outerHTML], {type: 'text/html'}))"
    ),
    "goes-to-file": running("location = 'file:///nonexistent'"),
    "goes-far": running("location = '/plain?' + 'x'.repeat(1e6)"),
    "goes-to-odd-host": running("location = `http://xn--a.a b.localhost:${location.port}/plain`"),
    "goes-to-app": running("setInterval(() => location = 'tg://resolve', 100)"),
    "stops-loading": running("stop()"),
    "reloads": running("location.reload()"),
    "reloads-later": running("setTimeout(() => location.search = Math.random(), 100)"),
    "history-flood": running("for (i = 0; i < 5000; i++) history.pushState(0, '', '?' + i)"),
    "telling-workers": _lingering(
        f"{REGISTER.format('tell')}; new Worker('/tell.js'); new SharedWorker('/tell.js')"
    ),
    "debugger": running("setInterval(() => { debugger }, 20)"),
    "asks-for-all": running(
        "Notification.requestPermission(); navigator.geolocation.getCurrentPosition(Date);"
        "document.body.requestFullscreen(); showOpenFilePicker(); navigator.mediaDevices.getDisplayMedia()"
    ),
    "saves-files": page(
        "<a id=a href=/plain download=a.exe></a><iframe src=/download?framed></iframe>"
        "<script>setInterval(() => a.click(), 200)</script>"
    ),
    "prompting-parts": page("<img src=/password-prompt?1><iframe src=/password-prompt?2></iframe>"),
    "broken-frames": page("<iframe src=/chunks-cut?1></iframe><iframe src=/not-gzip?1></iframe>"),
    "odd-title": page(head=f"<title>\0{ODD}</title>"),
    "odd-text": running(
        r"odd = 'a\0b\ud800'; document.title = odd.repeat(1e5); link = document.createElement('a');"
        "link.href = 'http://a.test/' + odd; link.id = link.textContent = odd;"
        "document.body.append(link, odd)"
    ),
    "tall": page("<div style=height:100000px></div>"),
    "vast": page("<div style=width:1e9px;height:1e9px;background:linear-gradient(#fff,#eee)></div>"),
    "sizeless": page(head="<style>html, body { width: 0; height: 0; margin: 0 }</style>"),
    "right-to-left": page("<div style=width:9000px>.</div>", "<style>html { direction: rtl }</style>"),
    "sliver": page("<img src=data:image/gif;base64,R0lGODlhAQABAAAAACw= style=width:1e7px;height:20px>"),
}
BUSY = {
    "loop-in-head": page(head="<script>for (;;);</script>"),
    "loop-after-writing": answer(
        f"<body><script>document.write('{PROSE}'); onload = () => {{ for (;;); }}</script>"
    ),
    "slow-styles": page(
        "<i></i>" * 4500,
        f"<style>{''.join(f'i:nth-child(n+{n} of :has(~i~b)) {{ color: red }}' for n in range(300))}</style>",
    ),
    "alert-loop": running("for (;;) alert(1)"),
    "promise-loop": running("(async () => { for (;;) await 0 })()"),
    "log-flood": running("for (;;) console.log('x'.repeat(1e5))"),
    "error-flood": running("for (;;) reportError('x'.repeat(1e6))"),
    "worker-log-flood": _lingering(_worker("for (;;) console.log('x'.repeat(1e6))")),
    "spinning-workers": _lingering(
        f"{_worker('for (;;);')}; {REGISTER.format('spin')}; {_worker('for (;;);', 'SharedWorker')}"
    ),
    "worker-flood": running(f"for (i = 0; i < 500; i++) {_worker('')}"),
    "request-flood": running("for (i = 0; i < 1e5; i++) fetch('/plain?' + i)"),
    "upload-flood": running("setInterval(() => fetch('/never', {method: 'POST', body: 'x'.repeat(3e7)}))"),
    "frame-flood": page("<iframe src=/plain></iframe>" * 900),
}
GREEDY = {
    "bomb-frames": page("".join(f"<iframe src=/bomb?{number}></iframe>" for number in range(40))),
    "bomb-script": page(head="<script src=/bomb.js></script>"),
    "bomb-style": page(head="<link rel=stylesheet href=/bomb.css>"),
    "bomb-fetch": _lingering("fetch('/bomb.js').then(answer => answer.blob())"),
    "bomb-picture": page("<img src=/bomb.png width=600>"),
    "hoarder": running("for (kept = []; ; ) kept.push(new Uint8Array(2 ** 26).fill(1))"),
    "canvases": running(
        "for (;;) document.body.appendChild(Object.assign(document.createElement('canvas'),"
        "{width: 8000, height: 8000})).getContext('2d').fillRect(0, 0, 8000, 8000)"
    ),
    "blobs": _lingering(
        "part = new Uint8Array(2 ** 26); kept = []; setInterval(() => kept.push(new Blob([part])))"
    ),
    "storage": _lingering(
        "(async () => { const cache = await caches.open('c'), part = new Uint8Array(2 ** 25).fill(1);"
        "for (let i = 0; ; i++) await cache.put('/' + i, new Response(part)) })()"
    ),
}
