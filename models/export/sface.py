"""Reads the published SFace file as a plain list of layers, and writes its float form."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

from models.export.graph import Graph

IMAGE_SHAPE = (1, 112, 112, 3)


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution with its batch normalisation folded in, then PReLU. Vectors are per output channel."""

    kernel: np.ndarray  # (out, in / groups, height, width)
    bias: np.ndarray
    groups: int
    stride: int
    slopes: np.ndarray
    mean: np.ndarray  # of the values entering the PReLU, on the training faces
    deviation: np.ndarray

    @property
    def geometry(self) -> dict[str, object]:
        return {"group": self.groups, "strides": [self.stride] * 2, "pads": [self.kernel.shape[-1] // 2] * 4}


@dataclass(frozen=True, eq=False)
class SFace:
    """The layers take (RGB - 127.5) / 128; a linear head turns their last feature map into the embedding."""

    layers: list[Layer]
    head: np.ndarray  # (128, channels, 7, 7)
    head_bias: np.ndarray


def read_sface(published: bytes) -> SFace:
    graph = onnx.load_from_string(published).graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    convolutions, norms, slopes = [], [], []
    for node in graph.node:
        attributes = {item.name: helper.get_attribute_value(item) for item in node.attribute}
        inputs = [values[name] for name in node.input if name in values]
        match node.op_type:
            case "DequantizeLinear":
                codes, *per_block = inputs
                blocks = np.arange(codes.shape[-1]) // attributes["block_size"]
                scale, zero = (array[..., blocks] for array in per_block)
                values[node.output[0]] = (codes.astype(np.float32) - zero) * scale
            case "Reshape":
                values[node.output[0]] = inputs[0].reshape(inputs[1])
            case "Conv":
                convolutions.append((inputs[0], attributes["group"], attributes["strides"][0]))
            case "BatchNormalization":
                gamma, beta, mean, variance = inputs
                gain = gamma / np.sqrt(variance + attributes["epsilon"])
                norms.append((gain, beta - gain * mean, beta, np.abs(gain) * np.sqrt(variance)))
            case "PRelu":
                slopes.append(inputs[0].ravel())
            case "Gemm":
                head, head_bias = inputs
    layers = [
        Layer(kernel * gain[:, None, None, None], bias, groups, stride, slope, mean, deviation)
        for (kernel, groups, stride), (gain, bias, mean, deviation), slope in zip(
            convolutions, norms[:-2], slopes, strict=True
        )
    ]
    (gain_in, bias_in, *_), (gain_out, bias_out, *_) = norms[-2:]
    head = head.reshape(len(head), -1, 7, 7)
    head_bias = gain_out * (head_bias + head.sum(axis=(2, 3)) @ bias_in) + bias_out
    return SFace(layers, head * gain_in[:, None, None] * gain_out[:, None, None, None], head_bias)


def export_float(network: SFace) -> bytes:
    """(1, 112, 112, 3) uint8 RGB to `embedding` (1, 128), equal to the published file's up to rounding."""
    graph = Graph()
    negated = graph.add("Div", graph.add("Sub", np.array(127.5), graph.float_planes()), np.array(128.0))
    for layer in network.layers:
        convolved = graph.add("Conv", negated, layer.kernel, -layer.bias, **layer.geometry)
        negated = graph.negated_prelu(convolved, layer.slopes)
    head = -network.head.reshape(len(network.head), -1)
    embedding = graph.add("Gemm", graph.add("Flatten", negated), head, network.head_bias, transB=1)
    return graph.serialise(IMAGE_SHAPE, {"embedding": embedding})
