"""From the torch modules that we train to int8 ONNX graphs. Only an export imports this."""
