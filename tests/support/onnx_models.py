"""Small ONNX models whose output is known."""

import io

import onnx.parser

MEANS = "means = GlobalAveragePool(pixels)"


def tiny_model(body=MEANS, takes="float[N, 3, 8, 8] pixels", gives="float[N, 3, 1, 1] means"):
    """By default, it gives the mean of each channel."""
    text = f'<ir_version: 9, opset_import: ["": 17]> tiny ({takes}) => ({gives}) {{ {body} }}'
    return io.BytesIO(onnx.parser.parse_model(text).SerializeToString())
