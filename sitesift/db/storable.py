"""Makes whatever a page wrote fit to store, in the same form on both databases."""

import json
import math
import re
from typing import Any

from sqlalchemy import Dialect, Text, TypeDecorator

# PostgreSQL refuses NUL, and UTF-8 has no lone surrogates.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def clean(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def to_json(value: Any) -> str:
    return json.dumps(_cleaned(value), ensure_ascii=False)


def _cleaned(value: Any) -> Any:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list | tuple):
        return [_cleaned(item) for item in value]
    if isinstance(value, dict):
        # The order in which PostgreSQL keeps keys.
        return {clean(key): _cleaned(value[key]) for key in sorted(value, key=lambda key: (len(key), key))}
    return None if isinstance(value, float) and not math.isfinite(value) else value


class CleanText(TypeDecorator[str]):
    """The type of every text column."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else clean(value)
