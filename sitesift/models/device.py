"""Where the models run, and how their libraries are started."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from platformdirs import user_cache_path

from sitesift.errors import SitesiftError

Device = Literal["auto", "cpu", "cuda"]

# The libraries read these once, when they are imported.
_LIBRARY_DEFAULTS = {
    # Idle threads sleep, since the browser wants the cores.
    "OMP_WAIT_POLICY": "PASSIVE",
    # ONNX Runtime reports to Microsoft unless it is told not to.
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "PADDLE_PDX_CACHE_HOME": str(user_cache_path("sitesift") / "paddlex"),
    "PADDLE_PDX_EAGER_INIT": "0",
}


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Import torch, transformers, paddleocr, onnxruntime and the hub's client inside this."""
    for name, value in _LIBRARY_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # They make a great many objects that live for ever: looking for garbage among them only takes time.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def choose_device(wanted: Device) -> Device:
    """The device that torch will use: "cpu" or "cuda"."""
    if wanted == "cpu":
        return "cpu"
    with loading_libraries():
        import torch
    if torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise SitesiftError(
            "the device is set to cuda, but PyTorch finds no usable GPU: "
            "check the driver with `nvidia-smi`, or set the device to cpu"
        )
    return "cpu"
