"""Inference with tinygrad. NumPy repeats each network for the batch's last sample."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import RANDOM, SMALL, Work, measure, require_close

os.environ["DEV"] = "CL"

from tinygrad import Device, Tensor, TinyJit  # noqa: E402

HEADS = 8


def weights(fan_in: int, *shape: int) -> Any:
    return RANDOM.standard_normal(shape, np.float32) * np.float32(fan_in**-0.5)


def inference(
    name: str, batch: Any, layers: list[Any], network: Callable[..., Any], reference: Callable[..., Any]
) -> Work:
    device_batch = Tensor(batch).realize()
    device_layers = [Tensor(layer).realize() for layer in layers]
    forward = TinyJit(lambda x: network(x, device_layers).realize())
    latest: list[Any] = []

    def run() -> None:
        latest[:] = [forward(device_batch)]
        Device["CL"].synchronize()

    return Work(name, run, lambda: require_close(latest[0].numpy()[-1], reference(batch[-1], layers), 1e-3))


def convolutions(x: Any, layers: list[Any]) -> Any:
    """As in a residual network: a layer that doubles the channels halves the image."""
    for layer in layers:
        x = x.conv2d(layer, stride=layer.shape[0] // layer.shape[1], padding=1).relu()
    return x


def numpy_convolutions(x: Any, layers: list[Any]) -> Any:
    for layer in layers:
        stride = layer.shape[0] // layer.shape[1]
        padded = np.pad(x, ((0, 0), (1, 1), (1, 1)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]
        x = np.maximum(np.tensordot(layer, windows, ((1, 2, 3), (0, 3, 4))), 0)
    return x


def transformer(x: Any, layers: list[Any]) -> Any:
    batch, length, width = x.shape
    for at in range(0, len(layers), 6):
        *projections, out, up, down = layers[at : at + 6]
        normal = x.layernorm()
        q, k, v = ((normal @ w).reshape(batch, length, HEADS, -1).transpose(1, 2) for w in projections)
        x = x + q.scaled_dot_product_attention(k, v).transpose(1, 2).reshape(batch, length, width) @ out
        x = x + (x.layernorm() @ up).relu() @ down
    return x


def numpy_transformer(x: Any, layers: list[Any]) -> Any:
    def normalized(x: Any) -> Any:
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)

    for at in range(0, len(layers), 6):
        *projections, out, up, down = layers[at : at + 6]
        q, k, v = ((normalized(x) @ w).reshape(len(x), HEADS, -1).swapaxes(0, 1) for w in projections)
        scores = np.exp(q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1]))
        x = x + (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape) @ out
        x = x + np.maximum(normalized(x) @ up, 0) @ down
    return x


if __name__ == "__main__":
    count, channels, side, length, width = (2, 4, 8, 16, 32) if SMALL else (32, 64, 56, 256, 512)
    growth = ((1, 1), (2, 1), (2, 2), (4, 2), (4, 4))
    filters = [weights(9 * channels * old, channels * new, channels * old, 3, 3) for new, old in growth]
    shapes = [(width, width)] * 4 + [(width, 4 * width), (4 * width, width)]
    matrices = [weights(shape[0], *shape) for shape in shapes * 2]
    images = weights(1, count, channels, side, side)
    tokens = weights(1, count // 2, length, width)
    measure(
        [
            inference(
                f"five convolutions, {count} images", images, filters, convolutions, numpy_convolutions
            ),
            inference(f"transformer, 2 layers of {width}", tokens, matrices, transformer, numpy_transformer),
        ]
    )
