"""SFace in 8-bit integers, quantised from its own batch statistics: no faces are needed.

Each feature map is uint8, channels last, with one zero point. Every channel has a step of its own,
folded into the weights on both sides of it, so that quiet channels keep their precision.
"""

import numpy as np

from models.export.graph import Graph
from models.export.runtime import open_session
from models.export.sface import IMAGE_SHAPE, Layer, SFace

# The range kept, in standard deviations about each channel's mean. The PReLU shrinks the lower tail anyway.
_ABOVE, _BELOW = 10.0, 6.5
_ZERO = round(255 * _BELOW / (_ABOVE + _BELOW))
_ONE = np.array(1, np.float32)
_WORD = 4  # the fast kernels take input channels in fours
_FULL_WIDTH = 128  # with fewer channels, they spend much of their time moving from pixel to pixel


def export_int8(network: SFace, weight_limit: int) -> bytes:
    """The interface of `export_float`. `weight_limit` comes from `safe_weight_limit`."""
    graph = Graph()
    source, zero, steps = "image", 128, np.full(3, 1 / 128)
    offset = 0.5  # the network's mid-grey is 127.5
    mean_codes = np.zeros(3)
    for layer in network.layers:
        new_steps = _steps(layer)
        depthwise = layer.groups > 1
        along_inputs = (-1, 1, 1, 1) if depthwise else (1, -1, 1, 1)
        kernel = layer.kernel * steps.reshape(along_inputs) / new_steps[:, None, None, None]
        codes, scales = _quantise(kernel, 127 if depthwise else weight_limit)
        # Rounding the weights shifts each output's mean; the bias takes that back.
        rounding = kernel - codes * scales[:, None, None, None]
        shift = (rounding * mean_codes.reshape(along_inputs) + kernel * offset).sum(axis=(1, 2, 3))
        bias = layer.bias / new_steps + shift
        if layer is network.layers[0]:
            linear = _convolve_pixels(graph, source, (zero, _ZERO), codes, scales, bias)
        else:
            linear = _convolve(graph, source, (zero, _ZERO), codes, scales, bias, **layer.geometry)
        zero, steps, offset = _ZERO, new_steps, 0.0
        source = _prelu(graph, linear, layer.slopes)
        mean_codes = _activated_mean(layer) / steps

    head = (network.head * steps[:, None, None]).transpose(0, 2, 3, 1).reshape(len(network.head), -1)
    codes, scales = _quantise(head, weight_limit)
    sums = graph.add("MatMulInteger", graph.add("Flatten", source), codes.T, np.array(zero, np.uint8))
    scaled = graph.add("Mul", graph.to_float(sums), scales)
    return graph.serialise(IMAGE_SHAPE, {"embedding": graph.add("Add", scaled, network.head_bias)})


def safe_weight_limit() -> int:
    """127, or 63 on a processor that adds pairs of products in 16 bits and clips (x86 without VNNI)."""
    graph, channels = Graph(), 64
    codes = np.full((channels, channels, 1, 1), 127, np.int8)
    scales = np.full(channels, 1 / (127 * channels))
    mean = _convolve(graph, "image", (0, 0), codes, scales, np.zeros(channels))
    brightest = np.full((1, 8, 8, channels), 255, np.uint8)
    session = open_session(graph.serialise(brightest.shape, {"mean": graph.to_float(mean)}))
    return 127 if session.run(None, {"image": brightest})[0].min() == 255 else 63


def _steps(layer: Layer) -> np.ndarray:
    """What one code is worth in each channel; negative where the slope exceeds 1 (see `_prelu`)."""
    signs = np.where(layer.slopes > 1, -1, 1)
    above = (_ABOVE * layer.deviation + signs * layer.mean) / (255 - _ZERO)
    below = (_BELOW * layer.deviation - signs * layer.mean) / _ZERO
    steps: np.ndarray = signs * np.maximum(above, below)
    return steps


def _activated_mean(layer: Layer) -> np.ndarray:
    """Each channel's mean after the PReLU, were its input Gaussian."""
    normal = np.linspace(-4, 4, 81)
    density = np.exp(-(normal**2) / 2)
    values = layer.mean[:, None] + layer.deviation[:, None] * normal
    mean: np.ndarray = np.where(values > 0, values, values * layer.slopes[:, None]) @ density / density.sum()
    return mean


def _quantise(weights: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Int8 codes, and a scale for each output."""
    rows = weights.reshape(len(weights), -1)
    scales = np.maximum(np.abs(rows).max(axis=1) / limit, 1e-6)
    return np.rint(rows / scales[:, None]).astype(np.int8).reshape(weights.shape), scales


def _prelu(graph: Graph, source: str, slopes: np.ndarray) -> str:
    """PReLU(x) is max(x, slope x) for slopes up to 1; for steeper ones that holds with both negated."""
    if len(slopes) < _FULL_WIDTH:
        side_by_side = np.tile(slopes, _FULL_WIDTH // len(slopes))
        activated = _prelu(graph, graph.reshape(source, 0, 0, -1, _FULL_WIDTH), side_by_side)
        return graph.reshape(activated, 0, 0, -1, len(slopes))
    codes, scales = _quantise(slopes.reshape(-1, 1, 1, 1), 127)
    sloped = _convolve(graph, source, (_ZERO, _ZERO), codes, scales, np.zeros(len(slopes)), group=len(slopes))
    return graph.add("Max", source, sloped)


def _convolve_pixels(
    graph: Graph, source: str, zeros: tuple[int, int], codes: np.ndarray, scales: np.ndarray, bias: np.ndarray
) -> str:
    """A padded 3x3 convolution of RGB, whose three channels would get a slow kernel.

    Each row is read as words of four bytes instead. Three words hold four pixels, whose outputs come
    side by side from those words and one on either side. The sums are the same.
    """
    outputs = len(codes)
    rows = codes.transpose(0, 2, 3, 1).reshape(outputs, 3, 9)
    spread = np.zeros((_WORD, outputs, 3, 5 * _WORD), np.int8)
    for pixel in range(_WORD):
        left_neighbour = _WORD + 3 * (pixel - 1)
        spread[pixel, ..., left_neighbour : left_neighbour + 9] = rows
    kernel = spread.reshape(-1, 3, 5, _WORD).transpose(0, 3, 1, 2)
    words, tiled = graph.reshape(source, 0, 0, -1, _WORD), (np.tile(scales, _WORD), np.tile(bias, _WORD))
    fours = _convolve(graph, words, zeros, kernel, *tiled, strides=[1, 3], pads=[1] * 4)
    return graph.reshape(fours, 0, 0, -1, outputs)


def _convolve(
    graph: Graph,
    source: str,
    zeros: tuple[int, int],
    codes: np.ndarray,
    scales: np.ndarray,
    bias: np.ndarray,
    **geometry: object,
) -> str:
    """`zeros` are the input's and the output's; `scales` and `bias` are in steps of the output."""
    zero_in, zero_out = (np.array(zero, np.uint8) for zero in zeros)
    weights = (codes, scales.astype(np.float32), np.array(0, np.int8))
    inputs = (_ONE, zero_in, *weights, _ONE, zero_out, np.rint(bias / scales).astype(np.int32))
    return graph.add("QLinearConv", source, *inputs, domain="com.microsoft", channels_last=1, **geometry)
