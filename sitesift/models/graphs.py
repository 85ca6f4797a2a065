"""Writes the two transformers as ONNX graphs, straight from their weights.

That takes a fraction of a second, where importing torch and transformers takes many. The tests compare the
results with those of transformers.
"""

import runpy
from collections.abc import Callable
from functools import reduce
from importlib.metadata import distribution
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitesift.models.device import Device

# Only the file format is needed. The package around it takes longer to import than both graphs to write.
_FORMAT = runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))
Model, Tensor, Attribute = _FORMAT["ModelProto"], _FORMAT["TensorProto"], _FORMAT["AttributeProto"]
KINDS = {"float32": Tensor.FLOAT, "float16": Tensor.FLOAT16, "int8": Tensor.INT8, "int64": Tensor.INT64}

LAYERS, WIDTH = 12, 384
DINOV2_EPSILON = 1e-6
RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
MAX_WEIGHT = 63
"""Without VNNI, sums of products with larger weights overflow."""
# Mixing each 32 channels spreads the few very large values, which would leave the others no precision.
ROTATION = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32) / 2**0.5] * 5)

type Weights = Callable[[str], NDArray[np.float32]]
type Writer = Callable[[Weights, Device], bytes]


class Graph:
    """In 8-bit integers for a CPU, and in half precision for a GPU. A value is known by its name."""

    def __init__(self, weights: Weights, device: Device) -> None:
        self._weights, self._quantised = weights, device == "cpu"
        self._float = "float32" if self._quantised else "float16"
        self._model = Model(ir_version=10, opset_import=[{"version": 21}, {"domain": RUNTIME, "version": 1}])
        self._graph = self._model.graph

    def input(self, name: str, kind: int = Tensor.FLOAT) -> str:
        self._graph.input.add(name=name, type={"tensor_type": {"elem_type": kind}})
        return self.apply("Cast", name, to=KINDS[self._float]) if kind == Tensor.FLOAT else name

    def finish(self, output: str) -> bytes:
        output = self.apply("Cast", output, to=Tensor.FLOAT)
        self._graph.output.add(name=output, type={"tensor_type": {"elem_type": Tensor.FLOAT}})
        return bytes(self._model.SerializeToString())

    def apply(self, operator: str, *inputs: str | NDArray[Any], domain: str = "", **options: float) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"value{len(self._graph.node)}"
        node = self._graph.node.add(op_type=operator, domain=domain, input=names, output=[output])
        for name, value in options.items():
            if isinstance(value, int):
                node.attribute.add(name=name, type=Attribute.INT, i=value)
            else:
                node.attribute.add(name=name, type=Attribute.FLOAT, f=value)
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        kind = self._float if array.dtype.kind == "f" else array.dtype.name
        content = array.astype(kind, copy=False).tobytes()
        self._graph.initializer.add(name=name, data_type=KINDS[kind], dims=array.shape, raw_data=content)
        return name

    def linear(self, x: str, *names: str, exact: bool = False) -> list[str]:
        """The output of each of these layers."""
        layers = [(self._weights(f"{name}.weight"), self._weights(f"{name}.bias")) for name in names]
        if exact or not self._quantised:
            return [
                self.apply("Add", self.apply("MatMul", x, weights.reshape(len(bias), -1).T), bias)
                for weights, bias in layers
            ]
        blocks = self.apply("MatMul", self.apply("Reshape", x, np.array([0, -1, len(ROTATION)])), ROTATION)
        x = self.apply("Reshape", blocks, np.array([0, -1, layers[0][0].shape[1]]))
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
    mask = graph.input("mask", Tensor.INT32)
    x = graph.normalise(graph.input("tokens"), "embeddings.LayerNorm", epsilon)

    def add(change: str, name: str) -> str:
        (change,) = graph.linear(change, f"{name}.dense")
        return graph.normalise(graph.apply("Add", x, change), f"{name}.LayerNorm", epsilon)

    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        x = add(graph.attend(x, f"{layer}.attention.self", 12, mask), f"{layer}.attention.output")
        x = add(graph.apply("Gelu", *graph.linear(x, f"{layer}.intermediate.dense")), f"{layer}.output")
    return graph.finish(x)


def dinov2_lower(weights: Weights, device: Device) -> bytes:
    graph = Graph(weights, device)
    patches = graph.linear(graph.input("patches"), "embeddings.patch_embeddings.projection", exact=True)
    x = graph.apply("Add", *patches, graph.input("positions"))
    return graph.finish(_dinov2_layers(graph, weights, x, range(LAYERS // 2)))


def dinov2_upper(weights: Weights, device: Device) -> bytes:
    graph = Graph(weights, device)
    x = _dinov2_layers(graph, weights, graph.input("states"), range(LAYERS // 2, LAYERS))
    return graph.finish(graph.normalise(x, "layernorm", DINOV2_EPSILON))


def _dinov2_layers(graph: Graph, weights: Weights, x: str, numbers: range) -> str:
    def add(change: str, name: str, scale: str, exact: bool) -> str:
        change = graph.apply("Mul", *graph.linear(change, name, exact=exact), weights(f"{scale}.lambda1"))
        return graph.apply("Add", x, change)

    for number in numbers:
        # Rounding in the first layer does as much harm as in all the others.
        layer, exact = f"encoder.layer.{number}", number == 0
        inner = graph.normalise(x, f"{layer}.norm1", DINOV2_EPSILON)
        inner = graph.attend(inner, f"{layer}.attention.attention", 6, exact=exact)
        x = add(inner, f"{layer}.attention.output.dense", f"{layer}.layer_scale1", exact)
        inner = graph.normalise(x, f"{layer}.norm2", DINOV2_EPSILON)
        inner = graph.apply("Gelu", *graph.linear(inner, f"{layer}.mlp.fc1", exact=exact))
        x = add(inner, f"{layer}.mlp.fc2", f"{layer}.layer_scale2", exact)
    return x
