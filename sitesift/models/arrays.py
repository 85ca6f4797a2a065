"""Nested records of arrays, to and from the flat table that a model file holds."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from sitesift.errors import SitesiftError

# Larger arrays of floats are stored at half precision.
MAX_FULL_PRECISION = 1000
# Far above any trained weight, and low enough that no sum overflows.
MAX_VALUE = 1e4

Arrays = Mapping[str, NDArray[Any]]


class DamagedModel(SitesiftError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"the model is damaged: {fault}")


def arrays_of(part: Any, prefix: str = "") -> dict[str, NDArray[Any]]:
    return {name: _stored(array) for name, array in _flatten(part, prefix)}


def _flatten(part: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field in fields(part):
        name, value = prefix + field.name, getattr(part, field.name)
        yield from _flatten(value, f"{name}.") if is_dataclass(value) else [(name, value)]


def _stored(array: Any) -> Any:
    halved = array.dtype.kind == "f" and array.size > MAX_FULL_PRECISION
    return np.ascontiguousarray(array, np.float16 if halved else None)


def build[Part](kind: type[Part], arrays: Arrays, prefix: str = "") -> Part:
    return kind(
        **{
            name: build(its, arrays, f"{prefix}{name}.")
            if isinstance(its, type) and is_dataclass(its)
            else _loaded(arrays[prefix + name])
            for name, its in get_type_hints(kind).items()
        }
    )


def _loaded(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.float32) if array.dtype.kind == "f" else array


def check_like(sound: Arrays, arrays: Arrays, any_length: tuple[str, ...] = ()) -> None:
    """Refuses arrays that differ from sound ones in more than values. `any_length` holds endings of names."""
    for name, example in sound.items():
        if (array := arrays.get(name)) is None:
            raise DamagedModel(f"it has no {name}")
        fixed = slice(1 if name.endswith(any_length) else 0, None)
        if array.ndim != example.ndim or array.shape[fixed] != example.shape[fixed] or not array.size:
            raise DamagedModel(f"{name} has the shape {array.shape}")
        if array.dtype.kind != example.dtype.kind:
            raise DamagedModel(f"{name} has the type {array.dtype}")
        if array.dtype.kind == "f" and not np.abs(array).max() <= MAX_VALUE:
            raise DamagedModel(f"{name} holds a value that is not a number, or is too large")
