"""Renders the templates. Every value is escaped, and its control characters are spelled out."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sitesift.db.cards import MIRRORS_COUNTED
from sitesift.db.review import COUNTED
from sitesift.logs import printable
from sitesift.records import Label, State
from sitesift.rows import to_json
from sitesift.web.screenshots import may_be_adult
from sitesift.web.searching import host_in


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days:,} d {hours} h"
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time.replace(tzinfo=UTC)).total_seconds()
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:,.0f} {unit} ago"
    return "just now"


def link(path: str, **query: Any) -> str:
    """Leaves out what is empty."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True, errors="replace")
    return f"{path}?{given}" if given else path


def origin_of(request: Request) -> str:
    return str(request.base_url).removesuffix("/")


_templates = Environment(
    loader=PackageLoader("sitesift.web"),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "number": "{:,}".format,
    "percent": lambda share: f"{int(share * 100 + 1e-9)}%",  # Rounded, 0.996 would claim certainty.
    "capped": lambda count, most: f"{min(count, most):,}{'+' * (count > most)}",
    "host": host_in,
    "duration": _duration,
    "ago": _ago,
    "time": "{:%Y-%m-%d %H:%M}".format,
}
_templates.globals |= {
    "link": link,
    "may_be_adult": may_be_adult,
    "LABELS": list(Label),
    "STATES": list(State),
    "COUNTED": COUNTED,
    "MIRRORS_COUNTED": MIRRORS_COUNTED,
}


def compile_templates() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(values), status)


def go_to(path: str, **query: Any) -> RedirectResponse:
    """After a form, so that reloading does not send it again."""
    return RedirectResponse(link(path, **query), 303)


class Json(JSONResponse):
    """Safe to print in a terminal."""

    def render(self, content: Any) -> bytes:
        return printable(to_json(content)).encode()
