"""The yardstick for speed: PaddleOCR as it comes, then a ResNet, one picture at a time."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from sitesift.models.device import Device, loading_libraries
from sitesift.models.weights import DETECTOR, RECOGNISER
from sitesift.settings import load_settings


def stock_stack(resnet: str, device: Device, **engine: Any) -> Callable[[Path | IO[bytes]], Any]:
    """The ResNet's weights are random: only the time counts."""
    with loading_libraries():
        import torch
        from paddleocr import PaddleOCR
        from torchvision.models import get_model, get_model_weights
    ocr_dir = load_settings().ocr_dir
    ocr = PaddleOCR(
        engine="onnxruntime",
        engine_config=engine or None,
        device="gpu" if device == "cuda" else "cpu",
        text_detection_model_name=DETECTOR.name,
        text_detection_model_dir=str(DETECTOR.folder(ocr_dir)),
        text_recognition_model_name=RECOGNISER.name,
        text_recognition_model_dir=str(RECOGNISER.folder(ocr_dir)),
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=False,
    )
    network, prepare = get_model(resnet).eval().to(device), get_model_weights(resnet).DEFAULT.transforms()

    def judge(file: Path | IO[bytes]) -> tuple[list[str], int]:
        image = Image.open(file).convert("RGB")
        (read,) = ocr.predict(np.array(image)[..., ::-1].copy())
        with torch.inference_mode():
            return read["rec_texts"], int(network(prepare(image)[None].to(device)).argmax())

    return judge
