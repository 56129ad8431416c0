"""Translates MediaPipe's face detector and face mesh from TensorFlow Lite to ONNX.

Only what these two files use is covered; their checksums are pinned.
"""

from typing import Any

import numpy as np
import tflite

from models.export.graph import Graph

_CHANNEL_BLOCK = 16  # ONNX Runtime's fast convolutions work on whole blocks of channels
_DTYPES = {tflite.TensorType.FLOAT16: np.float16, tflite.TensorType.FLOAT32: np.float32}


def export_detector(flatbuffer: bytes) -> bytes:
    """(1, 128, 128, 3) uint8 RGB to `boxes` (1, 896, 16) and `logits` (1, 896, 1)."""
    return _Translator(flatbuffer, sign=1).translate(-1.0, ("boxes", "logits"))


def export_mesh(flatbuffer: bytes) -> bytes:
    """(1, 192, 192, 3) uint8 RGB to `points` (1, 1, 1, 1404) and `logit` (1, 1, 1, 1)."""
    return _Translator(flatbuffer, sign=-1).translate(0.0, ("points", "logit"))


def _blocked(channels: int) -> int:
    return channels if channels <= 3 else -(-channels // _CHANNEL_BLOCK) * _CHANNEL_BLOCK


def _zero_padded(array: np.ndarray, *sizes: int) -> np.ndarray:
    """Grow the leading axes to `sizes`."""
    full = (*sizes, *array.shape[len(sizes) :])
    return np.pad(array, [(0, new - old) for new, old in zip(full, array.shape, strict=True)])


class _Translator:
    """Feature maps become NCHW, zero-padded to whole blocks, times `sign` (see `Graph.negated_prelu`)."""

    def __init__(self, flatbuffer: bytes, sign: int) -> None:
        self._model = tflite.Model.GetRootAs(flatbuffer)
        self._source = self._model.Subgraphs(0)
        self._sign = sign
        self._graph = Graph()
        self._names: dict[int, str] = {}
        self._half_precision: dict[int, int] = {}

    def translate(self, black: float, output_names: tuple[str, str]) -> bytes:
        """`black` is the network's input value for black; white is 1."""
        graph, image = self._graph, self._source.Inputs(0)
        scaled = graph.add("Mul", graph.float_planes(), np.array(self._sign * (1 - black) / 255))
        self._names[image] = graph.add("Add", scaled, np.array(self._sign * black)) if black else scaled
        for index in range(self._source.OperatorsLength()):
            operator = self._source.Operators(index)
            kind = tflite.opcode2name(self._model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
            if kind == "DEQUANTIZE":
                self._half_precision[operator.Outputs(0)] = operator.Inputs(0)
            else:
                self._names[operator.Outputs(0)] = self._node(kind, operator)
        outputs = {name: self._plain(self._source.Outputs(i)) for i, name in enumerate(output_names)}
        return graph.serialise(self._shape(image), outputs)

    def _node(self, kind: str, operator: Any) -> str:
        graph, inputs = self._graph, operator.InputsAsNumpy()
        source, shape = self._names[inputs[0]], self._shape(operator.Outputs(0))
        width = _blocked(shape[-1])
        match kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                return self._convolution(operator, depthwise=kind != "CONV_2D")
            case "RELU":
                return graph.add("Relu", source)
            case "PRELU":
                return graph.negated_prelu(source, _zero_padded(self._weights(inputs[1]).ravel(), width))
            case "ADD":
                return graph.add("Add", source, self._names[inputs[1]])
            case "MAX_POOL_2D":
                pooled = graph.add(
                    "MaxPool", self._signed(source, width), kernel_shape=[2, 2], strides=[2, 2]
                )
                return self._signed(pooled, width)
            case "PAD":
                narrow = _blocked(self._shape(inputs[0])[-1])
                widen = np.eye(width, narrow)[..., None, None]
                return source if narrow == width else graph.add("Conv", source, widen)
            case "RESHAPE":
                return graph.reshape(self._plain(inputs[0]), *shape)
            case "CONCATENATION":
                return graph.add("Concat", *(self._names[index] for index in inputs), axis=1)
        raise ValueError(f"{kind} is in neither of the networks that this converts")

    def _convolution(self, operator: Any, depthwise: bool) -> str:
        source, kernel_index, bias_index = operator.InputsAsNumpy()
        options = tflite.DepthwiseConv2DOptions() if depthwise else tflite.Conv2DOptions()
        options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
        kernel = self._weights(kernel_index).transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        width = _blocked(len(kernel))
        return self._graph.add(
            "Conv",
            self._names[source],
            _zero_padded(kernel, width, _blocked(kernel.shape[1])),
            _zero_padded(self._sign * self._weights(bias_index), width),
            group=width if depthwise else 1,
            strides=[options.StrideH(), options.StrideW()],
            auto_pad="SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID",
        )

    def _signed(self, name: str, width: int) -> str:
        return name if self._sign > 0 else self._graph.scale_channels(name, -np.ones(width))

    def _plain(self, index: int) -> str:
        """The tensor as TensorFlow Lite would hold it."""
        graph, name, shape = self._graph, self._names[index], self._shape(index)
        if len(shape) != 4:
            return name
        start, end, axis = (np.array([value], np.int64) for value in (0, shape[-1], 1))
        moved = graph.add("Transpose", graph.add("Slice", name, start, end, axis), perm=[0, 2, 3, 1])
        return moved if self._sign > 0 else graph.add("Neg", moved)

    def _shape(self, index: int) -> list[int]:
        return [int(size) for size in self._source.Tensors(index).ShapeAsNumpy()]

    def _weights(self, index: int) -> np.ndarray:
        tensor = self._source.Tensors(self._half_precision.get(index, index))
        raw: np.ndarray = self._model.Buffers(tensor.Buffer()).DataAsNumpy()
        return raw.view(_DTYPES[tensor.Type()]).astype(np.float32).reshape(self._shape(index))
