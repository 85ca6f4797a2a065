"""ONNX Runtime sessions that run on CUDA or fail: left to itself, it falls back to the CPU."""

from functools import cache
from pathlib import Path
from typing import Any

from sitesift.models.device import GpuError, gpu_faults, loading_libraries

with loading_libraries():
    import onnxruntime

CUDA = "CUDAExecutionProvider"
FATAL = 4


def cuda_session(file: Path) -> Any:
    if CUDA not in onnxruntime.get_available_providers():
        raise GpuError("onnxruntime-gpu is not installed in place of onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, FATAL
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
