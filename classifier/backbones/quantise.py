"""Rewrites the exported picture tower so that most of its products are of eight-bit integers.

It needs no sample pictures: a layer's input is either normalised, or scaled token by token.
The first block suffers even from bfloat16, so it becomes a model of its own, to run in float32.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from classifier.arrays import Floats
from classifier.backbones import runtime

LAYER = re.compile(r"block(\d+)_([a-z]+)")
END_OF_THE_STEM = "block0_sum"
DEVIATIONS = 4.0
LEAST_GELU = -0.17
TOP = 127

Node = Any
openvino = runtime.openvino()
ops = openvino.opset13


def quantised(source: Path, largest_pair: int = 2 * TOP) -> tuple[Any, Any]:
    """The first block, and the rest. `largest_pair` bounds the sum of two neighbouring weights."""
    model = openvino.Core().read_model(source)
    rounded: dict[str, Node] = {}
    for product, layer in integer_products(model):
        # After GELU most inputs are near zero, so large weights overflow nothing.
        weight = _round_weights(product, 2 * TOP if layer == "narrow" else largest_pair)
        tokens = product.input_value(0)
        readers = product.output(0).get_target_inputs()
        if layer == "out":
            redirect(readers, _scaled_by_token(product, tokens))
        elif layer == "narrow":
            redirect(readers, _after_gelu(product, tokens, weight))
        else:
            shared = _in_256_steps(tokens, -DEVIATIONS, DEVIATIONS * TOP / (TOP + 1))
            shared = rounded.setdefault(tokens.get_node().get_name(), shared)
            product.input(0).replace_source_output(shared)
    return _split(model)


def integer_products(model: Any) -> Iterator[tuple[Node, str]]:
    """Each with its layer's name within the block."""
    for node in model.get_ordered_ops():
        layer = LAYER.search(node.get_friendly_name())
        if layer and node.get_type_name() == "MatMul" and layer[1] != "0":
            yield node, layer[2]


def _round_weights(product: Node, largest_pair: int) -> Floats:
    """Gives what they have become."""
    weight = product.input_value(1).get_node().data
    single, pair = (
        np.abs(each).max(axis=1, keepdims=True)
        for each in (weight, weight[:, ::2] + weight[:, 1::2])
    )
    steps = np.maximum(single / TOP, pair / largest_pair)
    integers = (weight / steps).round().astype(np.int8)
    restored = ops.multiply(ops.convert(ops.constant(integers), "f32"), _constant(steps))
    product.input(1).replace_source_output(restored.output(0))
    return np.asarray(integers * steps)


def _scaled_by_token(product: Node, tokens: Node) -> Node:
    size = ops.maximum(ops.reduce_max(ops.absolute(tokens), [-1], keep_dims=True), _constant(1e-6))
    scaled = _in_256_steps(ops.divide(tokens, size), -(TOP + 1) / TOP, 1)
    product.input(0).replace_source_output(scaled)
    return ops.multiply(product, size)


def _after_gelu(product: Node, tokens: Node, weight: Floats) -> Node:
    """GELU gives little below zero, so lifting it spares a bit for the sign.

    Most of its values are next to zero. The lift is in whole steps, or all would err the same way.
    """
    depth = _constant(-LEAST_GELU)
    size = ops.maximum(ops.add(ops.reduce_max(tokens, [-1], keep_dims=True), depth), depth)
    step = ops.multiply(size, _constant(1 / (2 * TOP - 1)))
    lift = ops.ceiling(ops.divide(depth, step))
    lifted = _in_256_steps(ops.add(ops.divide(tokens, step), lift), 0, 2 * TOP + 1)
    product.input(0).replace_source_output(lifted)
    lowered = ops.subtract(product, ops.multiply(lift, _constant(weight.sum(axis=1))))
    return ops.multiply(lowered, step)


def _split(model: Any) -> tuple[Any, Any]:
    [last] = (op for op in model.get_ordered_ops() if END_OF_THE_STEM in op.get_friendly_name())
    tokens = ops.parameter(last.output(0).get_partial_shape(), np.float32)
    redirect(last.output(0).get_target_inputs(), tokens)
    stem = openvino.Model([last.output(0)], model.get_parameters())
    return stem, openvino.Model(model.get_results(), [tokens])


def redirect(readers: set[Node], source: Node) -> None:
    for reader in readers:
        reader.replace_source_output(source.output(0))


def _constant(value: Any) -> Node:
    return ops.constant(np.asarray(value, np.float32))


def _in_256_steps(tokens: Node, low: float, high: float) -> Node:
    return ops.fake_quantize(tokens, *map(_constant, (low, high, low, high)), 256).output(0)
