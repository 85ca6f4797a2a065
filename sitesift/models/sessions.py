"""ONNX Runtime sessions. Each has one thread, since its own threads spin while idle."""

from functools import cache
from pathlib import Path
from typing import Any

from sitesift.models.device import GpuError, gpu_faults, loading_libraries

with loading_libraries():
    import onnxruntime

CUDA = "CUDAExecutionProvider"
FATAL = 4


def _options() -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, FATAL
    return options


def cpu_session(graph: bytes) -> Any:
    return onnxruntime.InferenceSession(graph, _options(), ["CPUExecutionProvider"])


def cuda_session(file: Path | bytes) -> Any:
    """Runs on CUDA or fails: left to itself, ONNX Runtime falls back to the CPU."""
    if CUDA not in onnxruntime.get_available_providers():
        raise GpuError("onnxruntime-gpu is not installed in place of onnxruntime")
    options = _options()
    options.add_session_config_entry("session.use_env_allocators", "1")
    # The default is to time every way to run each convolution, which takes seconds for each shape.
    provider = CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}
    with gpu_faults("cuda"):
        _start_cuda()
        session = onnxruntime.InferenceSession(file, options, [provider], enable_fallback=False)
    if CUDA not in session.get_providers():
        raise GpuError("ONNX Runtime cannot load its CUDA provider")
    return session


@cache
def _start_cuda() -> None:
    """Takes CUDA and cuDNN from PyTorch's wheels, and gives all sessions one pool of memory."""
    onnxruntime.preload_dlls()
    memory = onnxruntime.OrtMemoryInfo(
        "Cuda", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator_v2(CUDA, memory, {}, onnxruntime.OrtArenaCfg({}))
