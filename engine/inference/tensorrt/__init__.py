"""The TensorRT runtime: a model is exported to ONNX, built into an engine, cached and run."""
