"""A turn in tokens: the gate, the worker process and its decode loop."""
