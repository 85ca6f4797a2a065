"""A model as a file: safetensors, which holds numbers and text only and cannot run code."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from sitesift.errors import SitesiftError
from sitesift.models.model import FORMAT as STARTER_FORMAT
from sitesift.models.model import STARTER, Model
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks import task_named
from sitesift.records import PAGE

FORMAT = "sitesift model 2"
STARTER_RECIPE = "starter"
MAX_BYTES = 2**31


def to_bytes(model: ModelFile) -> bytes:
    about = {"format": FORMAT, "recipe": model.recipe, "facts": json.dumps(model.facts)}
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    return save(arrays, {"format": STARTER_FORMAT} if model.recipe == STARTER_RECIPE else about)


def from_bytes(content: bytes, name: str) -> ModelFile:
    try:
        arrays = load(content)
        # The library gives the metadata of a file on disk only. The header's length precedes it.
        about = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")]).get("__metadata__") or {}
        if about.get("format") == STARTER_FORMAT:
            return ModelFile(STARTER_RECIPE, arrays)
        if about.get("format") == FORMAT:
            return ModelFile(about["recipe"], arrays, dict(json.loads(about["facts"])))
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise SitesiftError(f"cannot read the model {name}: {error}") from error
    raise SitesiftError(f"{name} is not a model file that this sitesift can read")


def read_model(path: Path = STARTER) -> ModelFile:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SitesiftError(f"the model {path} is larger than {MAX_BYTES >> 30} GiB")
        return from_bytes(path.read_bytes(), str(path))
    except OSError as error:
        raise SitesiftError(f"cannot read the model {path}: {error.strerror}") from error


def read_starter(task: str) -> ModelFile:
    return read_model(STARTER if task == PAGE else task_named(task).starter)


def version_of(model: ModelFile) -> str:
    """The same wherever the model is copied to."""
    if model.recipe == STARTER_RECIPE:
        return f"{STARTER_RECIPE}-{Model.from_arrays(model.arrays).digest}"
    digest = hashlib.sha256(json.dumps(model.facts, sort_keys=True).encode())
    for name in sorted(model.arrays):
        digest.update(name.encode())
        digest.update(model.arrays[name].tobytes())
    kind = model.recipe if model.task == PAGE else f"{model.task}-{model.recipe}"
    return f"{kind}-{digest.hexdigest()[:8]}"


@contextmanager
def blamed_on(version: str) -> Iterator[None]:
    """Try a model inside this."""
    try:
        yield
    except SitesiftError:
        raise
    except Exception as error:  # Arrays of the wrong kind or shape fail in every library's own way.
        raise SitesiftError(f"the model {version} cannot be used: {error!r:.300}") from error
