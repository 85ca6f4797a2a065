"""Where the models run, and how their libraries are started."""

import atexit
import ctypes
import gc
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal

from cachetools.func import ttl_cache
from platformdirs import user_cache_path

from sitesift.errors import MissingPart, SitesiftError

logger = logging.getLogger(__name__)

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

# Triton, which PyTorch imports, would report at exit each of its objects that is still frozen as a leak.
atexit.register(gc.unfreeze)


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Import torch, transformers, paddleocr, onnxruntime, cv2 and the hub's client inside this."""
    for name, value in _LIBRARY_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # They make a great many objects that live for ever: looking for garbage among them only takes time.
    gc.disable()
    try:
        yield
    except ImportError as error:
        if not str(error).startswith(("libGL", "libglib", "libgthread")):
            raise
        library = str(error).partition(":")[0]
        raise MissingPart(f"OpenCV needs {library}", "sudo apt-get install libgl1 libglib2.0-0") from None
    finally:
        gc.freeze()
        gc.enable()


@ttl_cache(ttl=30)  # Not every time, since the memory is soon asked for again.
def release_memory() -> None:
    """Buffers of ever new sizes leave holes in the heap, which glibc would keep for good."""
    ctypes.CDLL("libc.so.6").malloc_trim(0)


@cache
def choose_device(wanted: Device) -> Device:
    """Either "cpu" or "cuda"."""
    # Asking torch takes seconds.
    if wanted == "cpu" or (wanted == "auto" and not has_driver()):
        return "cpu"
    with loading_libraries():
        import torch
    if not torch.cuda.is_available():
        if wanted == "cuda":
            do_without_gpu(wanted, "PyTorch finds no usable GPU: check the driver with `nvidia-smi`")
        return "cpu"
    try:
        # A card that is listed may still be full, reserved, or too old for this build of PyTorch.
        with gpu_faults("cuda"):
            square = torch.ones(8, 8, dtype=torch.float16, device="cuda")
            (square @ square).sum().item()
    except GpuError as error:
        do_without_gpu(wanted, f"PyTorch cannot use the GPU ({error.cause})")
        return "cpu"
    return "cuda"


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def start_on(wanted: Device, name: str, start: Callable[[Device], None]) -> Device:
    """Starts a network on the GPU if it can be, and returns where it runs."""
    device = choose_device(wanted)
    try:
        start(device)
    except GpuError as error:
        do_without_gpu(wanted, f"{name} cannot use the GPU ({error.cause})")
        start(device := "cpu")
    return device


def do_without_gpu(wanted: Device, fault: str) -> None:
    """An error if the GPU was asked for, and otherwise a notice."""
    if wanted == "cuda":
        raise SitesiftError(f"the device is set to cuda, but {fault}; or set the device to cpu")
    logger.warning("%s; it runs on the CPU", fault)


class GpuError(SitesiftError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"the GPU failed ({cause}): check it with `nvidia-smi`, and run fewer analysers if it is full"
        )
        self.cause = cause


@contextmanager
def gpu_faults(device: Device) -> Iterator[None]:
    """Run a network inside this. Its batches are bounded, so what fails on a GPU is never a page's fault."""
    try:
        yield
    except Exception as error:  # The errors of torch and ONNX Runtime share no other base.
        if device != "cuda":
            raise
        raise GpuError(first_line(error)) from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
