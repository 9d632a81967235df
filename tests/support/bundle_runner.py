"""Drive a bundle through ONNX Runtime GenAI directly, with none of the server in between."""

import json
import os

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime_genai as og


class BundleRunner:
    def __init__(self, folder, graph=None, *, context=256, threads=1):
        config = og.Config(str(folder))
        overlay = {"pad_token_id": -1, "decoder": {"session_options": {"intra_op_num_threads": threads}}}
        config.overlay(json.dumps({"model": overlay}))
        if graph is not None:
            self._graph_bytes = graph.read_bytes()  # The runtime borrows them.
            config.add_model_data("model.onnx", self._graph_bytes)
        self._model = og.Model(config)
        parameters = og.GeneratorParams(self._model)
        parameters.set_search_options(max_length=context)
        self.generator = og.Generator(self._model, parameters)

    def append(self, tokens):
        """The logits that follow the last token."""
        self.generator.append_tokens(np.array(tokens, np.int32))
        return self.generator.get_logits()[0, -1]

    def output(self, name):
        return self.generator.get_output(name)[0]
