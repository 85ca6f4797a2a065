"""The two pretrained encoders: text to 384 numbers, and a picture to 768."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sitesift.models.device import Device, choose_device, gpu_faults, loading_libraries
from sitesift.models.weights import IMAGE_ENCODER, TEXT_ENCODER

with loading_libraries():
    import torch
    from safetensors import safe_open
    from sentencepiece import SentencePieceProcessor
    from torch.nn.functional import normalize
    from transformers import BertConfig, BertModel, Dinov2Model

Vectors = NDArray[np.float32]

WORD_TABLE = "embeddings.word_embeddings.weight"
START, END, UNKNOWN = 0, 2, 3
CHARACTERS_PER_TOKEN = 16
"""No token is longer, so the rest of a text need not be tokenised."""
# A CPU pays for each padded token, and a GPU for each call.
LENGTH_STEP = {"cpu": 8, "cuda": 128}
"""Texts are padded to a multiple of this, and share a batch only with texts of that length."""
TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 16384}

GLANCE_SIDE, CLOSE_SIDE = 126, 224
PICTURES_PER_BATCH = {"cpu": 16, "cuda": 64}
IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])
IMAGENET_DEVIATION = torch.tensor([0.229, 0.224, 0.225])


class TextEncoder:
    """Multilingual MiniLM: the mean of the tokens, at unit length."""

    width = 384

    def __init__(self, device: Device, threads: int) -> None:
        folder = TEXT_ENCODER.folder()
        self._weights = folder / "model.safetensors"
        # It gives the same tokens as the model's tokenizer.json, in a fifth of the memory.
        self._tokenizer = SentencePieceProcessor(model_file=str(folder / "sentencepiece.bpe.model"))
        self._table_offset = _offset_of(WORD_TABLE, self._weights)
        with safe_open(self._weights, "pt") as file:
            state = {name: file.get_tensor(name) for name in file.keys() if name != WORD_TABLE}  # noqa: SIM118
        model = BertModel.from_pretrained(
            None,
            config=BertConfig.from_pretrained(folder, vocab_size=1),
            state_dict=state | {WORD_TABLE: torch.zeros(1, self.width)},
            add_pooling_layer=False,
        )
        self._device = choose_device(device)
        self._model = _place(model, self._device, threads)

    def encode(self, texts: Sequence[str], max_tokens: int = 128) -> Vectors:
        """One row for each text, from its first `max_tokens` tokens (512 at most)."""
        max_tokens = min(max_tokens, self._model.config.max_position_embeddings)
        tokens = [self._tokenize(text, max_tokens) for text in texts]
        lengths = [len(ids) + -len(ids) % LENGTH_STEP[self._device] for ids in tokens]
        vectors = np.empty((len(texts), self.width), np.float32)
        by_length = sorted(range(len(texts)), key=lengths.__getitem__)
        for length, group in groupby(by_length, key=lengths.__getitem__):
            rows, size = list(group), TOKENS_PER_BATCH[self._device] // length
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                vectors[batch] = self._encode_batch([tokens[row] for row in batch], length)
        return vectors

    def _tokenize(self, text: str, max_tokens: int) -> list[int]:
        head = " ".join(text.split(maxsplit=max_tokens))[: max_tokens * CHARACTERS_PER_TOKEN]
        # A page's script can write lone surrogates, which UTF-8 cannot hold.
        pieces = self._tokenizer.encode(head.encode(errors="replace"))[: max_tokens - 2]
        # The model numbers the pieces from one higher than SentencePiece, whose 0 is the unknown piece.
        return [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]

    def _encode_batch(self, tokens: list[list[int]], length: int) -> Any:
        words = np.zeros((len(tokens), length, self.width), np.float32)
        # Rows are read as they are needed: loaded or mapped, the table would hold 384 MB of memory.
        with self._weights.open("rb", buffering=0) as file:
            for rows, ids in zip(words, tokens, strict=True):
                for row, token in zip(rows, ids, strict=False):
                    file.seek(self._table_offset + token * row.nbytes)
                    file.readinto(row)
        model = self._model
        with gpu_faults(self._device), torch.inference_mode():
            mask = (torch.arange(length) < torch.tensor([[len(ids)] for ids in tokens])).to(model.device)
            inputs = torch.from_numpy(words).to(model.device, model.dtype)
            states = model(inputs_embeds=inputs, attention_mask=mask).last_hidden_state.float()
            return normalize((states * mask[..., None]).sum(1)).cpu().numpy()


class ImageEncoder:
    """DINOv2-small: the class token, then the mean of the patches, each at unit length."""

    width = 768

    def __init__(self, device: Device, threads: int) -> None:
        model = Dinov2Model.from_pretrained(IMAGE_ENCODER.folder(), local_files_only=True)
        self._positions = {side: _positions_for(model, side) for side in (GLANCE_SIDE, CLOSE_SIDE)}
        self._device = choose_device(device)
        self._model = _place(model, self._device, threads)

    def encode(self, images: Sequence[Image.Image], side: int = GLANCE_SIDE) -> Vectors:
        """One row for each picture, squashed whole into a square of GLANCE_SIDE or CLOSE_SIDE."""
        vectors = np.empty((len(images), self.width), np.float32)
        size = PICTURES_PER_BATCH[self._device]
        for start in range(0, len(images), size):
            vectors[start : start + size] = self._encode_batch(images[start : start + size], side)
        return vectors

    def _encode_batch(self, images: Sequence[Image.Image], side: int) -> Any:
        squares = np.stack(
            [np.asarray(image.convert("RGB").resize((side, side), reducing_gap=3)) for image in images]
        )
        model, device = self._model, self._device
        with gpu_faults(device), torch.inference_mode():
            # Given positions that fit the picture, the model no longer interpolates them on each call.
            positions = self._positions[side].to(device, model.dtype)
            model.embeddings.position_embeddings = torch.nn.Parameter(positions, requires_grad=False)
            pixels = torch.from_numpy(squares).to(device) / 255
            pixels = (pixels - IMAGENET_MEAN.to(device)) / IMAGENET_DEVIATION.to(device)
            states = model(pixel_values=pixels.permute(0, 3, 1, 2).to(model.dtype)).last_hidden_state.float()
            return torch.cat([normalize(states[:, 0]), normalize(states[:, 1:].mean(1))], 1).cpu().numpy()


def _positions_for(model: Any, side: int) -> Any:
    tokens = torch.empty(1, 1 + (side // model.config.patch_size) ** 2, model.config.hidden_size)
    return model.embeddings.interpolate_pos_encoding(tokens, side, side).detach()


def _place(model: Any, device: Device, threads: int) -> Any:
    torch.set_num_threads(threads)
    if device == "cuda":
        with gpu_faults(device):
            return model.to(device, torch.float16)
    # Where bfloat16 is emulated it is slower than float32.
    return model.to(torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32)


def _offset_of(tensor: str, path: Path) -> int:
    """A safetensors file is the length of its header, the header as JSON, then the data."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        return file.tell() + int(header[tensor]["data_offsets"][0])
