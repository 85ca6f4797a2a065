"""Starts paddleocr without the parts that reading text does not use, which take it five seconds."""

import sys
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

import yaml

from sitesift.models.device import loading_libraries

__all__ = ["CropByPolys", "TextDetection", "TextRecognition", "load_predictor"]

# Tables, time series, the web API and downloads: they bring torch, transformers, pandas and scikit-learn.
UNUSED = {
    "paddleocr._api_client.async_client",
    "paddlex.inference.models.common.ts",
    "paddlex.inference.pipelines.table_recognition",
    "paddlex.inference.utils.io.tablepyxl",
    "paddlex.inference.utils.official_models",
    "pandas",
}
# An arena or a memory plan would keep the memory of the largest picture for good.
ENGINE = {
    "intra_op_num_threads": 1,
    "log_severity_level": 3,
    "enable_cpu_mem_arena": False,
    "enable_mem_pattern": False,
}


class _Blank(ModuleType):
    """Whatever is imported from it is an empty class."""

    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return type(name, (), {})


_blanks = {name: _Blank(name) for name in UNUSED - sys.modules.keys()}
sys.modules.update(_blanks)
try:
    with loading_libraries():
        from paddleocr import TextDetection, TextRecognition
        from paddlex.inference.pipelines.components import CropByPolys
finally:
    for _name in _blanks:  # Whoever imports one from now on gets the real thing.
        del sys.modules[_name]


def load_predictor(module: Any, name: str, folder: Path) -> Any:
    # paddlex reads the list of 18,000 characters twice, with the parser that is written in Python.
    # The PyYAML that it pins has no wheel for 3.14, and gets the faster one only if built beside libyaml.
    with patch.object(yaml, "FullLoader", getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        return module(
            model_name=name, model_dir=str(folder), device="cpu", engine="onnxruntime", engine_config=ENGINE
        ).paddlex_predictor
