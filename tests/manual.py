"""The examples, links and headings of the Markdown pages."""

import re
import shlex
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [str(path.relative_to(ROOT)) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
_COMMAND = re.compile(r"(?:\$ )?(?:\w+=\S+ |docker compose exec (?:-\S+ )*\S+ )*(?:\S*bin/)?sitesift (.+)")


class Example(NamedTuple):
    text: str
    arguments: list[str]
    """Those of sitesift, up to any pipe or redirection."""
    is_whole: bool
    """A synopsis is not, nor is a mention in a sentence."""


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def _inlines(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page, language):
    return [token.content for token in _tokens(page) if token.type == "fence" and token.info == language]


def examples(page):
    code = "".join(token.content for token in _tokens(page) if token.type in ("fence", "code_block"))
    lines = [(line.strip(), True) for line in code.replace("\\\n", "").splitlines()]
    lines += [(token.content, False) for token in _inlines(page) if token.type == "code_inline"]
    for text, is_block in lines:
        if match := _COMMAND.fullmatch(text):
            words = shlex.split(match[1], comments=True)
            arguments = list(takewhile(lambda word: not re.fullmatch(r"2?[<>|&]+(&1)?", word), words))
            yield Example(text, arguments, is_block and not any(word.startswith("[") for word in arguments))


def links(page):
    """The relative ones."""
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in _inlines(page))
    return [unquote(target) for target in targets if target and not re.match(r"\w+:", target)]


def anchors(page):
    """As GitHub makes them."""
    tokens = _tokens(page)
    titles = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
