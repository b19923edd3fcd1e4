"""From designs to C, ONNX and binaries."""
