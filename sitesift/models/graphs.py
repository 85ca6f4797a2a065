"""Writes the two transformers as ONNX graphs, straight from their weights.

That takes a fraction of a second, where importing torch and transformers takes many. The tests compare the
results with those of transformers.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitesift.models.device import Device, loading_libraries

with loading_libraries():
    from onnx import TensorProto, helper, numpy_helper

LAYERS, WIDTH = 12, 384
RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
MAX_WEIGHT = 63
"""Without VNNI, sums of products with larger weights overflow."""
# Mixing each 32 channels spreads the few very large values, which would leave the others no precision.
ROTATION = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32) / 2**0.5] * 5)

type Weights = Callable[[str], NDArray[np.float32]]


class Graph:
    """In 8-bit integers for a CPU, and in half precision for a GPU. A value is known by its name."""

    def __init__(self, weights: Weights, device: Device) -> None:
        self._weights, self._quantised = weights, device == "cpu"
        self._float = TensorProto.FLOAT if self._quantised else TensorProto.FLOAT16
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME, 1)]
        self._model = helper.make_model(helper.make_graph([], "encoder", [], []), opset_imports=versions)
        self._model.ir_version = 10

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._model.graph.input.append(helper.make_tensor_value_info(name, kind, None))
        return self.apply("Cast", name, to=self._float) if kind == TensorProto.FLOAT else name

    def finish(self, output: str) -> bytes:
        output = self.apply("Cast", output, to=TensorProto.FLOAT)
        self._model.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"value{len(self._model.graph.node)}"
        self._model.graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        if array.dtype.kind == "f":
            array = array.astype(helper.tensor_dtype_to_np_dtype(self._float), copy=False)
        constants = self._model.graph.initializer
        constants.append(numpy_helper.from_array(array, name := f"constant{len(constants)}"))
        return name

    def linear(self, x: str, *names: str, exact: bool = False) -> list[str]:
        """The output of each of these layers."""
        biases = [self._weights(f"{name}.bias") for name in names]
        layers = [
            (self._weights(f"{n}.weight").reshape(len(b), -1), b) for n, b in zip(names, biases, strict=True)
        ]
        if exact or not self._quantised:
            return [self.apply("Add", self.apply("MatMul", x, weights.T), bias) for weights, bias in layers]
        blocks = self.apply("Reshape", x, np.array([0, -1, len(ROTATION)]))
        x = self.apply(
            "Reshape", self.apply("MatMul", blocks, ROTATION), np.array([0, -1, layers[0][0].shape[1]])
        )
        return [
            self.apply("DynamicQuantizeMatMul", x, *_quantise(weights), "", bias, domain=RUNTIME)
            for weights, bias in layers
        ]

    def normalise(self, x: str, name: str, epsilon: float) -> str:
        parameters = self._weights(f"{name}.weight"), self._weights(f"{name}.bias")
        return self.apply("LayerNormalization", x, *parameters, epsilon=epsilon)

    def attend(self, x: str, name: str, heads: int, mask: str = "", exact: bool = False) -> str:
        parts = self.linear(x, f"{name}.query", f"{name}.key", f"{name}.value", exact=exact)
        return self.apply("MultiHeadAttention", *parts, "", mask, num_heads=heads, domain=RUNTIME)


def _quantise(weights: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    rotated = (weights.reshape(-1, len(ROTATION)) @ ROTATION).reshape(weights.shape)
    steps = np.abs(rotated).max(axis=1).clip(1e-12) / MAX_WEIGHT
    return np.rint(rotated / steps[:, None]).astype(np.int8).T, steps


def bert(weights: Weights, device: Device) -> bytes:
    graph, epsilon = Graph(weights, device), 1e-12
    mask = graph.input("mask", TensorProto.INT32)
    x = graph.normalise(graph.input("tokens"), "embeddings.LayerNorm", epsilon)

    def add(change: str, name: str) -> str:
        (change,) = graph.linear(change, f"{name}.dense")
        return graph.normalise(graph.apply("Add", x, change), f"{name}.LayerNorm", epsilon)

    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        x = add(graph.attend(x, f"{layer}.attention.self", 12, mask), f"{layer}.attention.output")
        x = add(graph.apply("Gelu", *graph.linear(x, f"{layer}.intermediate.dense")), f"{layer}.output")
    return graph.finish(x)


def dinov2(weights: Weights, device: Device) -> bytes:
    graph, epsilon = Graph(weights, device), 1e-6
    patches = graph.linear(graph.input("patches"), "embeddings.patch_embeddings.projection", exact=True)
    x = graph.apply("Add", *patches, graph.input("positions"))

    def add(change: str, name: str, scale: str, exact: bool) -> str:
        change = graph.apply("Mul", *graph.linear(change, name, exact=exact), weights(f"{scale}.lambda1"))
        return graph.apply("Add", x, change)

    for number in range(LAYERS):
        # Rounding in the first layer does as much harm as in all the others.
        layer, exact = f"encoder.layer.{number}", number == 0
        inner = graph.normalise(x, f"{layer}.norm1", epsilon)
        inner = graph.attend(inner, f"{layer}.attention.attention", 6, exact=exact)
        x = add(inner, f"{layer}.attention.output.dense", f"{layer}.layer_scale1", exact)
        inner = graph.normalise(x, f"{layer}.norm2", epsilon)
        inner = graph.apply("Gelu", *graph.linear(inner, f"{layer}.mlp.fc1", exact=exact))
        x = add(inner, f"{layer}.mlp.fc2", f"{layer}.layer_scale2", exact)
    return graph.finish(graph.normalise(x, "layernorm", epsilon))
