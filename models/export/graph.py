"""Writes an ONNX graph, a node at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Append a node and name its output. Arrays become constants; float64 becomes float32."""
        output = f"n{len(self._nodes)}"
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def reshape(self, source: str, *shape: int) -> str:
        """A size of 0 keeps that axis, and -1 takes the rest. No data moves."""
        return self.add("Reshape", source, np.array(shape, np.int64))

    def to_float(self, source: str) -> str:
        return self.add("Cast", source, to=onnx.TensorProto.FLOAT)

    def float_planes(self) -> str:
        """The input picture, with its channels first."""
        return self.to_float(self.add("Transpose", "image", perm=[0, 3, 1, 2]))

    def scale_channels(self, source: str, gains: np.ndarray) -> str:
        """Multiply as a depthwise convolution, which keeps ONNX Runtime in its blocked memory layout."""
        return self.add("Conv", source, gains.reshape(-1, 1, 1, 1), group=len(gains))

    def negated_prelu(self, negated: str, slopes: np.ndarray) -> str:
        """From -x to -PReLU(x), which is n + (slope - 1) ReLU(n) for n = -x.

        ONNX Runtime's own PRelu is slow and changes the memory layout twice. A network that carries
        all its activations negated needs only these three nodes, the last two of which are fused.
        """
        return self.add("Add", self.scale_channels(self.add("Relu", negated), slopes - 1), negated)

    def serialise(
        self, image_shape: Sequence[int | str], outputs: Mapping[str, str], dtype: type = np.uint8
    ) -> bytes:
        """The model, with one input named `image` and float outputs under the given names."""
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        naming = [helper.make_node("Identity", [source], [name]) for name, source in outputs.items()]
        graph = helper.make_graph(
            [*self._nodes, *naming],
            "gatelight",
            [helper.make_tensor_value_info("image", element, image_shape)],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model: bytes = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        return model

    def _constant(self, array: np.ndarray) -> str:
        name = f"c{len(self._constants)}"
        stored = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(stored, name))
        return name
