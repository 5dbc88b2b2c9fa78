"""A graph's large weights in 8 bits.

ONNX Runtime's own dynamic quantisation gives a whole batch one scale, so a text's answer would depend on its
neighbours. Here each token has its own.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_NARROWEST = 32
_TABLE_PEAK, _INPUT_PEAK = 127, 127
_WEIGHT_PEAK = 63  # processors without VNNI add two products in 16 bits, which a full 8 would overflow
_RUNTIME = "com.microsoft"


def quantize(model: onnx.ModelProto) -> None:
    """In place."""
    graph, rewriter = model.graph, _Rewriter(model.graph)
    for node in graph.node:
        rewriter.rewrite(node)
    used = {name for node in rewriter.nodes for name in node.input}
    kept = [tensor for tensor in (*graph.initializer, *rewriter.constants) if tensor.name in used]
    graph.CopyFrom(
        helper.make_graph(rewriter.nodes, graph.name, graph.input, graph.output, kept, None, graph.value_info)
    )
    model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.weights = {
            tensor.name: tensor
            for tensor in graph.initializer
            if tensor.data_type == TensorProto.FLOAT and len(tensor.dims) == 2 and min(tensor.dims) >= _NARROWEST
        }
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: dict[str, tuple[str, str]] = {}  # those already in 8 bits, with their peaks

    def rewrite(self, node: onnx.NodeProto) -> None:
        options = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        plain = not options.get("transA") and options.get("alpha", 1) == options.get("beta", 1) == 1
        if node.op_type in {"MatMul", "Gemm"} and node.input[1] in self.weights and plain:
            weight = numpy_helper.to_array(self.weights[node.input[1]])
            product = self._product(node.input[0], weight.T if options.get("transB") else weight)
            if len(node.input) > 2:
                self._node("Add", product, node.input[2])
        elif node.op_type == "Gather" and node.input[0] in self.weights and not options.get("axis"):
            table, scales = _round_to_int8(numpy_helper.to_array(self.weights[node.input[0]]), 1, _TABLE_PEAK)
            rows, scale = (
                self._node("Gather", self._constant(attribute), node.input[1]) for attribute in (table, scales)
            )
            self._node("Mul", self._node("Cast", rows, to=TensorProto.FLOAT), scale)
        else:
            self.nodes.append(node)
            return
        self.nodes[-1].output[0] = node.output[0]

    def _product(self, states: str, weight: np.ndarray) -> str:
        step, zero = self._constant(np.float32(1 / _INPUT_PEAK)), self._constant(np.uint8(128))
        if states not in self.inputs:
            peaks = self._node("ReduceMax", self._node("Abs", states), self._constant(np.array([-1])))
            peaks = self._node("Add", peaks, self._constant(np.float32(1e-12)))
            scaled = self._node("Mul", states, self._node("Reciprocal", peaks))
            self.inputs[states] = self._node("QuantizeLinear", scaled, step, zero), peaks
        (rounded, peaks), (small, scales) = self.inputs[states], _round_to_int8(weight, 0, _WEIGHT_PEAK)
        operands = rounded, self._constant(small), step, self._constant(scales[0]), zero
        return self._node("Mul", self._node("MatMulIntegerToFloat", *operands, domain=_RUNTIME), peaks)

    def _node(self, kind: str, *inputs: str, **options: Any) -> str:
        name = f"int8_node_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **options))
        return name

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"int8_constant_{len(self.constants)}"))
        return self.constants[-1].name


def _round_to_int8(weight: np.ndarray, axis: int, peak: int) -> tuple[np.ndarray, np.ndarray]:
    scales = np.maximum(np.abs(weight).max(axis=axis, keepdims=True), 1e-12) / np.float32(peak)
    return np.ascontiguousarray(np.round(weight / scales), dtype=np.int8), scales
