"""The two pretrained encoders: text to 384 numbers, and a picture to 768."""

import hashlib
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor

from sitesift.models import graphs
from sitesift.models.device import Device, gpu_faults, loading_libraries, start_on
from sitesift.models.memo import Memo
from sitesift.models.sessions import cpu_session, cuda_session
from sitesift.models.weights import IMAGE_ENCODER, TEXT_ENCODER, HubModel

Vectors = NDArray[np.float32]

# A CPU rounds all of a batch to one scale, so there an item's vector would depend on its neighbours.
BATCH = {"cpu": 1, "cuda": 64}

WORD_TABLE = "embeddings.word_embeddings.weight"
START, END, UNKNOWN = 0, 2, 3
CHARACTERS_PER_TOKEN = 16
"""No token is longer, so the rest of a text need not be tokenised."""

GLIMPSE_SIDE, GLANCE_SIDE, CLOSE_SIDE, PATCH = 56, 126, 224, 14
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class _Transformer:
    width: int

    def __init__(self, model: HubModel, parts: Sequence[graphs.Writer], wanted: Device, threads: int) -> None:
        self._file = model.folder() / "model.safetensors"
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="encoder")

        def start(device: Device) -> None:
            with safe_open(self._file, "np") as file:
                session = cuda_session if device == "cuda" else cpu_session
                self._sessions = [session(write(file.get_tensor, device)) for write in parts]

        self._device = start_on(wanted, model.name, start)

    def _embedding(self, name: str) -> Any:
        with safe_open(self._file, "np") as file:
            return file.get_tensor(f"embeddings.{name}")

    def _in_batches[T](self, encode: Callable[[Sequence[T]], Any], items: Sequence[T]) -> Vectors:
        done = self._pool.map(encode, batched(items, BATCH[self._device], strict=False))
        return np.vstack([np.empty((0, self.width)), *done], dtype=np.float32)

    def _run(self, part: int, **inputs: NDArray[Any]) -> Any:
        with gpu_faults(self._device):
            return self._sessions[part].run(None, inputs)[0]


class TextEncoder(_Transformer):
    """Multilingual MiniLM: the mean of the tokens, at unit length."""

    width = graphs.WIDTH

    def __init__(self, device: Device, threads: int) -> None:
        super().__init__(TEXT_ENCODER, [graphs.bert], device, threads)
        # It gives the same tokens as the model's tokenizer.json, in a fifth of the memory.
        self._tokenizer = SentencePieceProcessor(str(self._file.with_name("sentencepiece.bpe.model")))
        self._table_offset = _offset_of(WORD_TABLE, self._file)
        kinds = self._embedding("token_type_embeddings.weight")
        self._positions = self._embedding("position_embeddings.weight") + kinds[0]

    def encode(self, texts: Sequence[str], max_tokens: int = 128) -> Vectors:
        """One row for each text, from its first `max_tokens` tokens (512 at most)."""
        tokens = [self._tokenize(text, min(max_tokens, len(self._positions))) for text in texts]
        places = {ids: place for place, ids in enumerate(sorted(dict.fromkeys(tokens), key=len))}
        return self._in_batches(self._encode_batch, list(places))[[places[ids] for ids in tokens]]

    def _tokenize(self, text: str, max_tokens: int) -> tuple[int, ...]:
        head = " ".join(text.split(maxsplit=max_tokens))[: max_tokens * CHARACTERS_PER_TOKEN]
        # A page's script can write lone surrogates, which UTF-8 cannot hold.
        pieces = self._tokenizer.encode(head.encode(errors="replace"))[: max_tokens - 2]
        # The model numbers the pieces from one higher than SentencePiece, whose 0 is the unknown piece.
        return START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END

    def _encode_batch(self, tokens: Sequence[Sequence[int]]) -> Any:
        lengths = np.array([[len(ids)] for ids in tokens])
        mask = np.arange(lengths.max()) < lengths
        words = np.zeros((*mask.shape, self.width), np.float32)
        # Rows are read as they are needed: loaded or mapped, the table would hold 384 MB of memory.
        with self._file.open("rb", buffering=0) as file:
            for rows, ids in zip(words, tokens, strict=True):
                for row, token in zip(rows, ids, strict=False):
                    file.seek(self._table_offset + token * row.nbytes)
                    file.readinto(row)
        states = self._run(0, tokens=words + self._positions[: lengths.max()], mask=mask.astype(np.int32))
        return _unit(states.sum(1, where=mask[..., None]))


class ImageEncoder(_Transformer):
    """DINOv2-small: the class token, then the mean of the patches, each at unit length."""

    width = 2 * graphs.WIDTH

    def __init__(self, device: Device, threads: int) -> None:
        super().__init__(IMAGE_ENCODER, [graphs.dinov2_lower, graphs.dinov2_upper], device, threads)
        self._positions = {
            side: self._positions_for(side) for side in (GLIMPSE_SIDE, GLANCE_SIDE, CLOSE_SIDE)
        }
        self._seen = Memo[Vectors](1000)  # A user's model reads the vectors that the starter has just read.

    def encode(self, images: Sequence[Image.Image], side: int = GLANCE_SIDE) -> Vectors:
        """One row for each picture, squashed whole into a square of one of the three sides.

        At GLIMPSE_SIDE only the lower half of the layers is run.
        """
        squares = list(self._pool.map(partial(_square, side), images))
        keys = [hashlib.sha256(square.data).digest() for square in squares]
        rows = self._seen.recall(keys, squares, partial(self._in_batches, partial(self._encode_batch, side)))
        return np.array(rows, np.float32).reshape(-1, self.width)

    def _encode_batch(self, side: int, squares: Sequence[NDArray[np.uint8]]) -> Any:
        pixels = (np.array(squares, np.float32) / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION
        grid = pixels.reshape(len(squares), side // PATCH, PATCH, side // PATCH, PATCH, 3)
        patches = grid.transpose(0, 1, 3, 5, 2, 4).reshape(len(squares), -1, 3 * PATCH**2)
        states = self._run(0, patches=np.insert(patches, 0, 0, axis=1), positions=self._positions[side])
        states = _unit(states) if side == GLIMPSE_SIDE else self._run(1, states=states)
        return np.hstack([_unit(states[:, 0]), _unit(states[:, 1:].mean(1))])

    def _positions_for(self, side: int) -> Any:
        """The first makes the class token out of a blank patch."""
        with loading_libraries():
            import cv2  # Its cubic interpolation is that of torch; Pillow's is not.

        (table,) = self._embedding("position_embeddings")
        first = table[0] + self._embedding("cls_token") - self._embedding("patch_embeddings.projection.bias")
        grid = table[1:].reshape(round(len(table) ** 0.5), -1, graphs.WIDTH)
        fitted = cv2.resize(grid, (side // PATCH, side // PATCH), interpolation=cv2.INTER_CUBIC)
        return np.hstack([first, fitted.reshape(1, -1, graphs.WIDTH)])


def _square(side: int, image: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(image.convert("RGB").resize((side, side), reducing_gap=3))


def _unit(rows: Vectors) -> Any:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def _offset_of(tensor: str, path: Path) -> int:
    """A safetensors file is the length of its header, the header as JSON, then the data."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        return file.tell() + int(header[tensor]["data_offsets"][0])
