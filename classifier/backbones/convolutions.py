"""The integer tower for CPUs without VNNI, on which only OpenVINO's convolutions are quick."""

from pathlib import Path
from typing import Any

from classifier.backbones.quantise import Node, integer_products, ops, quantised, redirect

LARGEST_PAIR = 160
"""These CPUs add products in pairs within sixteen bits, which larger weights often overflow."""


def in_convolutions(source: Path) -> Any:
    """All but the first block, for one picture at a time."""
    _, model = quantised(source, LARGEST_PAIR)
    rounded: dict[str, Node] = {}
    for product, _ in integer_products(model):
        rounding = product.input_value(0).get_node()
        tokens, *limits = rounding.input_values()
        row = ops.transpose(ops.unsqueeze(tokens, [1]), [0, 3, 1, 2])
        row = rounded.setdefault(rounding.get_name(), ops.fake_quantize(row, *limits, 256))
        result = ops.convolution(row, _kernel(product), [1, 1], [0, 0], [0, 0], [1, 1])
        replaced, result = _with_bias_and_gelu(product, result)
        tokens = ops.squeeze(ops.transpose(result, [0, 2, 3, 1]), [1])
        redirect(replaced.output(0).get_target_inputs(), tokens)
    # Only with fixed shapes do the transposes cost nothing.
    model.reshape([1, *list(model.input().get_partial_shape())[1:]])
    return model


def _kernel(product: Node) -> Node:
    converted, steps = (
        each.get_node() for each in product.input_value(1).get_node().input_values()
    )
    integers, steps = (
        ops.constant(each.data[..., None, None].copy())
        for each in (converted.input_value(0).get_node(), steps)
    )
    return ops.multiply(ops.convert(integers, "f32"), steps)


def _with_bias_and_gelu(product: Node, result: Node) -> tuple[Node, Node]:
    """The convolution does these in passing. Gives the last node that it replaces, and itself."""
    if (bias := _reader(product)).get_type_name() != "Add":
        return product, result
    values = bias.input_value(1).get_node().data.reshape(1, -1, 1, 1)
    result = ops.add(result, ops.constant(values.copy()))
    gelu = _reader(bias)
    return (gelu, ops.gelu(result, "tanh")) if gelu.get_type_name() == "Gelu" else (bias, result)


def _reader(node: Node) -> Node:
    [reader] = node.output(0).get_target_inputs()
    return reader.get_node()
