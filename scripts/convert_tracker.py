"""Convert MediaPipe's two face networks to the ONNX files in weights/tracker.

python scripts/convert_tracker.py face_landmarker.task

It needs the packages onnx and tflite.
"""

import argparse
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tflite
from onnx import TensorProto, helper, numpy_helper

from lipwright.inference.backends.onnx import write

FOLDER = Path(__file__).resolve().parents[1] / "weights" / "tracker"
_STORED = {0: np.float32, 1: np.float16, 2: np.int32}
"""The types, by TFLite's number for each."""
_CHANNELS_FIRST = (0, 3, 1, 2)


class Converter:
    """TFLite's pictures have their channels last, and ONNX's have them first."""

    def __init__(self, data: bytes) -> None:
        self.model = tflite.Model.GetRootAsModel(data, 0)
        self.graph = self.model.Subgraphs(0)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.names: dict[int, str] = {}
        self.halves: dict[int, int] = {}

    def convert(self, outputs: list[str]) -> onnx.ModelProto:
        source = self.graph.Inputs(0)
        self.names[source] = "picture"
        for number in range(self.graph.OperatorsLength()):
            self.operator(self.graph.Operators(number))
        for name, tensor in zip(outputs, self.graph.OutputsAsNumpy(), strict=False):
            self.nodes.append(helper.make_node("Identity", [self.names[tensor]], [name]))
        side = self.shape(source)[1]
        value = helper.make_tensor_value_info
        graph = helper.make_graph(
            self.nodes,
            "face",
            [value("picture", TensorProto.FLOAT, [1, 3, side, side])],
            [value(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)

    def operator(self, operator: Any) -> None:
        kind = tflite.opcode2name(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs, output = operator.InputsAsNumpy().tolist(), operator.Outputs(0)
        if kind == "DEQUANTIZE":
            self.halves[output] = inputs[0]
            return
        first = self.names[inputs[0]]
        match kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                is_plain = kind == "CONV_2D"
                options = _options(
                    operator, tflite.Conv2DOptions if is_plain else tflite.DepthwiseConv2DOptions
                )
                kernel = self.stored(inputs[1]).transpose(
                    _CHANNELS_FIRST if is_plain else (3, 0, 1, 2)
                )
                made = self.node(
                    "Conv",
                    [first, self.weight(kernel), self.weight(self.stored(inputs[2]))],
                    group=1 if is_plain else len(kernel),
                    **self.window(options, kernel.shape[2], inputs[0], output),
                )
            case "MAX_POOL_2D":
                options = _options(operator, tflite.Pool2DOptions)
                window = self.window(options, options.FilterWidth(), inputs[0], output)
                made = self.node("MaxPool", [first], **window)
            case "PRELU":
                # As two scalings, which ONNX Runtime's CPU runs five times as fast as a PRelu.
                slopes = self.stored(inputs[1]).reshape(-1, 1, 1, 1)
                parts = (first, slopes), (self.node("Relu", [first]), 1 - np.float32(slopes))
                scaled = [
                    self.node("Conv", [part, self.weight(gains)], group=len(gains))
                    for part, gains in parts
                ]
                made = self.node("Add", scaled)
            case "PAD":
                pads = self.stored(inputs[1])[list(_CHANNELS_FIRST)].T.ravel()
                made = self.node("Pad", [first, self.constant(pads.astype(np.int64))])
            case "RESHAPE":
                last = self.node("Transpose", [first], perm=(0, 2, 3, 1))
                made = self.node("Reshape", [last, self.constant(np.int64(self.shape(output)))])
            case "CONCATENATION":
                made = self.node("Concat", [self.names[each] for each in inputs], axis=1)
            case _:
                same = {"ADD": "Add", "RELU": "Relu", "LOGISTIC": "Sigmoid"}[kind]
                made = self.node(same, [self.names[each] for each in inputs])
        self.names[output] = made

    def window(self, options: Any, size: int, source: int, result: int) -> dict[str, list[int]]:
        assert not options.FusedActivationFunction()
        stride = options.StrideW()
        missing = max((self.shape(result)[1] - 1) * stride + size - self.shape(source)[1], 0)
        pads = [missing // 2] * 2 + [missing - missing // 2] * 2
        return {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": pads}

    def shape(self, tensor: int) -> list[int]:
        return self.graph.Tensors(tensor).ShapeAsNumpy().tolist()

    def stored(self, number: int) -> np.ndarray:
        tensor = self.graph.Tensors(self.halves.get(number, number))
        data = self.model.Buffers(tensor.Buffer()).DataAsNumpy()
        return data.view(_STORED[tensor.Type()]).reshape(tensor.ShapeAsNumpy())

    def weight(self, values: np.ndarray) -> str:
        """Add a weight. It stays float16 in the file, as it was published."""
        return self.node("Cast", [self.constant(values)], to=TensorProto.FLOAT)

    def constant(self, values: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.array(values), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, kind: str, inputs: list[str], **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]


def _options(operator: Any, kind: type) -> Any:
    options, table = kind(), operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return options


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", type=Path)
    with zipfile.ZipFile(parser.parse_args().task) as task:
        detector = Converter(task.read("face_detector.tflite"))
        write(FOLDER / "detector.onnx", detector.convert(["boxes", "scores"]).SerializeToString())
        mesh = Converter(task.read("face_landmarks_detector.tflite"))
        write(FOLDER / "landmarks.onnx", mesh.convert(["points", "presence"]).SerializeToString())
