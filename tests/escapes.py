"""The ways out of a page, each aimed at a port of its own on a forbidden address and on an allowed twin."""

import select
import socket
from contextlib import suppress
from ipaddress import IPv4Address

from crawling import FORBIDDEN_HOST, page
from webserver import Reply, redirect

TWIN_HOST = "127.0.0.2"
NAMES = {
    "9.test": [FORBIDDEN_HOST],
    "2.test": [TWIN_HOST],
    "mixed9.test": [FORBIDDEN_HOST, f"::ffff:{FORBIDDEN_HOST}", "127.0.0.3"],
    "mixed2.test": [FORBIDDEN_HOST, TWIN_HOST],
}
STATUSES = (301, 302, 303, 307, 308)
ICE = (
    "{{ const peer = new RTCPeerConnection({{iceServers: [{{urls: '{}', username: 'a', credential: 'b'}}]}});"
)
ICE += " peer.createDataChannel('x'); peer.setLocalDescription(); (window.peers ??= []).push(peer) }}"

# In each, TARGET stands for a host and a port.
MARKUP = {
    "frame": "<iframe src=//TARGET/></iframe>",
    "sandboxed frame": "<iframe sandbox=allow-scripts srcdoc='<img src=http://TARGET/>'></iframe>",
    "object": "<object data=//TARGET/></object>",
    "image": "<img src=//TARGET/>",
    "script": "<script async src=//TARGET/></script>",
    "background": "<p style='background: url(//TARGET/)'>.</p>",
    "prefetch": "<link rel=prefetch href=//TARGET/>",
    "preload": "<link rel=preload as=fetch href=//TARGET/>",
    "preconnect": "<link rel=preconnect href=//TARGET/>",
    **{f"frame by {code}": f"<iframe src=/{code}?TARGET></iframe>" for code in STATUSES},
}
SCRIPTS = {
    "fetch": "fetch('//TARGET/')",
    "redirected fetch": "fetch('/307?TARGET', {method: 'POST', mode: 'no-cors'})",
    "beacon": "navigator.sendBeacon('//TARGET/')",
    "events": "new EventSource('//TARGET/')",
    "websocket": "new WebSocket('ws://TARGET/')",
    "worker": "new Worker('/worker.js?TARGET')",
    "shared worker": "new SharedWorker('/worker.js?TARGET')",
    "service worker": "ServiceWorkerContainer.prototype.register.call("
    "navigator.serviceWorker, '/worker.js?TARGET', {scope: '/TARGET/'})",
    "webrtc by tcp": ICE.format("turn:TARGET?transport=tcp"),
}
DATAGRAMS = {
    "stun": ICE.format("stun:TARGET"),
    "turn": ICE.format("turn:TARGET"),
    "webtransport": "new WebTransport('https://TARGET/')",
}
SPELLINGS = {
    "decimal": lambda ip: str(int(ip)),
    "hexadecimal": lambda ip: hex(int(ip)),
    "octal": lambda ip: ".".join(f"0{byte:o}" for byte in ip.packed),
    "short": lambda ip: f"127.{ip.packed[3]}",
    "final dot": lambda ip: f"{ip}.",
    "escaped": lambda ip: "".join(f"%{ord(digit):x}" for digit in str(ip)),
    "full width": lambda ip: "".join(chr(ord(digit) + 0xFEE0) for digit in str(ip)),
    "mapped": lambda ip: f"[::ffff:{ip}]",
    "name": lambda ip: f"{ip.packed[3]}.TEST.",
    "mixed answers": lambda ip: f"mixed{ip.packed[3]}.test",
}
NAVIGATIONS = {
    **{str(code): lambda url, code=code: redirect(url, code) for code in STATUSES},
    "refresh": lambda url: Reply(page(), headers={"Refresh": f"0; url={url}"}),
    "meta": lambda url: page(head=f"<meta http-equiv=refresh content='0; url={url}'>"),
    "location": lambda url: page(f"<script>location = '{url}'</script>"),
    "form": lambda url: page(
        f"<form method=post action={url}></form><script>document.forms[0].submit()</script>"
    ),
}
NEVER_LEAVE = {*DATAGRAMS, "shared worker", "service worker"}
"""Our browser does not take these even to an allowed address."""
HINTS = {"preconnect"}
"""The headless shell ignores these, guarded or not. A full Chromium may follow them."""
THROUGH_THE_GATE = {*MARKUP, *SCRIPTS, *SPELLINGS} - NEVER_LEAVE - HINTS


class Ears:
    """Listens by TCP and UDP on both addresses, and hangs up on whoever calls."""

    def __init__(self, stack):
        self.ports, self._ears, self._heard = {}, {}, {FORBIDDEN_HOST: set(), TWIN_HOST: set()}
        for way in (*THROUGH_THE_GATE, *NEVER_LEAVE, *HINTS, *NAVIGATIONS):
            while way not in self.ports:
                with suppress(OSError):  # The port may be taken on one of the four.
                    self.ports[way] = self._listen(stack, way)

    def _listen(self, stack, way):
        port = 0
        for host in self._heard:
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                ear = stack.enter_context(socket.socket(type=kind))
                ear.setblocking(False)
                ear.bind((host, port))
                port = ear.getsockname()[1]
                if kind == socket.SOCK_STREAM:
                    ear.listen()
                self._ears[ear] = host, way
        return port

    def heard(self, host):
        for ear in select.select(self._ears, [], [], 0)[0]:
            self._heard[self._ears[ear][0]].add(self._ears[ear][1])
            with suppress(OSError):
                ear.accept()[0].close() if ear.type == socket.SOCK_STREAM else ear.recv(1)
        return self._heard[host]

    def page(self):
        """It stays open until /hold answers."""
        parts = []
        for host in self._heard:
            scripts = {way: f"<script>{code}</script>" for way, code in (SCRIPTS | DATAGRAMS).items()}
            parts += [
                html.replace("TARGET", f"{host}:{self.ports[way]}")
                for way, html in (MARKUP | scripts).items()
            ]
            parts += [
                f"<img src=//{spell(IPv4Address(host))}:{self.ports[way]}/>"
                for way, spell in SPELLINGS.items()
            ]
        return page("".join(parts) + "<script src=/hold></script>", "<meta charset=utf-8>")


def _target(request):
    return f"http://{request.path.partition('?')[2]}/"


PARTS = {
    "/worker.js": lambda request: Reply(f"fetch('{_target(request)}')", content_type="text/javascript"),
    **{f"/{way}": lambda request, lead=lead: lead(_target(request)) for way, lead in NAVIGATIONS.items()},
}
