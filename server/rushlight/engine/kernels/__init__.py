"""The fused decoder: C in src/, which build.py compiles into a library of ONNX Runtime operators."""
