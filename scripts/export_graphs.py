"""Trace the networks into the graphs that ONNX Runtime runs. They hold no weights.

Run it after a change to a network's code or dimensions, or to which weights are stored as int8.
"""

import argparse
import logging
import re
import warnings
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper

from lipwright.inference.backends import Backend
from lipwright.inference.backends.onnx import write
from lipwright.inference.networks.graphs import GRAPHS, KINDS, Graph
from lipwright.inference.networks.weights import as_module
from lipwright.inference.stored import FOLDER, INT8, SCALE, Weights

OPSET = 20
EXAMPLE_LENGTHS = {"batch": 2, "frames": 37, "spectra": 75, "kept": 41}
ROUNDED_AT_LOAD = re.compile(
    r"(expressive|listener|streaming):(attention|blocks|convolutions|layers)\..*"
)
"""FILE:TENSOR. These are stored as floats, and the CPU multiplies by them in integers too."""


class Traced(torch.nn.Module):
    def __init__(self, graph: Graph, network: torch.nn.Module) -> None:
        super().__init__()
        self.graph, self.network = graph, network

    def forward(self, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
        return self.graph(self.network, *inputs)


class WithoutWeights(torch.nn.Module):
    """The weights are inputs while it is traced, so that none is folded into the graph."""

    def __init__(self, traced: Traced, names: list[str]) -> None:
        super().__init__()
        self.hidden = traced, [f"network.{name}" for name in names]

    def forward(self, inputs: list[torch.Tensor], weights: list[torch.Tensor]) -> list:
        traced, names = self.hidden
        return torch.func.functional_call(traced, dict(zip(names, weights, strict=True)), (inputs,))


def trace(graph: Graph, network: torch.nn.Module) -> onnx.ModelProto:
    def examples(shapes: list) -> list[torch.Tensor]:
        return [torch.zeros([EXAMPLE_LENGTHS.get(n, n) for n in shape]) for shape in shapes]

    shapes, state = list(graph.shapes(network)), network.state_dict()
    past = graph.past_of(network, examples(shapes))
    shapes += [(*each.shape[:-2], "kept", each.shape[-1]) for each in past]
    varying = [
        {axis: torch.export.Dim.DYNAMIC for axis, n in enumerate(shape) if isinstance(n, str)}
        for shape in shapes
    ]
    return torch.onnx.export(
        WithoutWeights(Traced(graph, network), list(state)).eval(),
        (examples(shapes), list(state.values())),
        input_names=[f"input{number}" for number in range(len(shapes))] + list(state),
        dynamic_shapes=(varying, [{}] * len(state)),
        opset_version=OPSET,
        verbose=False,
    ).model_proto


def in_integers(model: onnx.ModelProto, weights: Weights) -> onnx.ModelProto | None:
    """The model with an integer product for each Linear layer that is to have one, if any is."""

    def is_rounded(name: str) -> bool:
        at_load = ROUNDED_AT_LOAD.fullmatch(f"{weights.path.stem}:{name}")
        return bool(at_load) or name + INT8 in weights.tensors

    model = onnx.ModelProto.FromString(model.SerializeToString())
    nodes = model.graph.node
    turned = {
        node.output[0]: node
        for node in nodes
        if node.op_type == "Transpose" and is_rounded(node.input[0])
    }
    if not turned:
        return None
    for product in [node for node in nodes if node.op_type == "MatMul" and node.input[1] in turned]:
        name = turned[product.input[1]].input[0]
        (add,) = (node for node in nodes if product.output[0] in node.input)
        add.op_type, add.domain = "DynamicQuantizeMatMul", "com.microsoft"
        add.input[:] = product.input[0], name + INT8, name + SCALE, "", add.input[1]
        nodes.remove(product)
    for node in turned.values():
        nodes.remove(node)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


def save(path: Path, model: onnx.ModelProto, weights: Weights) -> None:
    """The weights that it uses become constants whose values come from outside."""
    graph = model.graph
    used = {name for node in graph.node for name in node.input}
    tensors = {name: weights.floats(name) for name in weights.names}
    tensors |= weights.integers(x.removesuffix(INT8) for x in used if x.endswith(INT8))
    shapes = {name: list(tensor.shape) for name, tensor in tensors.items()}
    for each in [each for each in graph.input if each.name in shapes]:
        graph.input.remove(each)
    shapes = {name: shapes[name] for name in sorted(used & set(shapes))}
    for name, shape in shapes.items():
        kind = TensorProto.INT8 if name.endswith(INT8) else TensorProto.FLOAT
        constant = graph.initializer.add(name=name, dims=shape, data_type=kind)
        constant.data_location = TensorProto.EXTERNAL
        constant.external_data.add(key="location", value="given")
    # What the tracer noted holds this machine's paths, and shapes that are true only of examples.
    del graph.value_info[:]
    for each in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del each.metadata_props[:]
    for each in graph.output:
        each.type.tensor_type.ClearField("shape")
    for node in graph.node:
        node.ClearField("name")
    write(path, model.SerializeToString(), shapes)


def export(name: str, backend: Backend, folder: Path) -> None:
    weights = backend.weights(name)
    model = trace(GRAPHS[name], as_module(weights, KINDS[name.partition(".")[0]]))
    for path in folder.glob(f"{name}{INT8}.*"):
        path.unlink()
    if integers := in_integers(model, weights):
        save(folder / f"{name}{INT8}.onnx", integers, weights)
    save(folder / f"{name}.onnx", model, weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="graphs, or files of weights (default: all)")
    parser.add_argument("--weights", type=Path, default=FOLDER, help="the folder of weights")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    (options.weights / "graphs").mkdir(exist_ok=True)
    for name in GRAPHS:
        if not options.names or {name, name.partition(".")[0] + ".safetensors"} & {*options.names}:
            print(name, flush=True)
            export(name, Backend("cpu", options.weights), options.weights / "graphs")
