"""Takes passwords out of addresses: those that people type, and those that sites send."""

import re

_PASSWORD = re.compile(
    r"(?<!mailto):(?![])}]?[/\\])(?=[^@]{0,1024}+@)"
    r"(?:[^\s/?#]{1,1024}|(?![\s\d])[^/@]{1,64}|(?!\d+[/?#])\S{1,1024}?)@",
    re.I,
)
# In a text a login needs its colon, or the end of a URL and an e-mail address after it could pass for one.
_LOGIN = re.compile(
    r"""(^[a-zA-Z][\w+.-]{0,30}://)[^\s/?#]*@|(?:(?<=//)|(?<=\\/\\/))[^\s/?#"<>\\:]*+:[^\s/?#"<>\\]*@"""
)


def hide_passwords(text: str) -> str:
    """For what a person typed, however badly."""
    return _PASSWORD.sub(":***@", text) if "@" in text else text


def without_passwords(message: str) -> str:
    """Our own messages show the form user:password@host, which stays."""
    return _PASSWORD.sub(lambda match: match[0] if match[0].lower() == ":password@" else ":***@", message)


def drop_logins(text: str) -> str:
    """For a URL, or a page that holds some. Each still leads where it did."""
    return _LOGIN.sub(r"\1", text) if "@" in text else text
