"""Dense Granite: a Llama with four multipliers. Granite 4.0 is saved as a hybrid even where it is dense."""

from .family import Family

GRANITE = Family("granite", multipliers=True)
GRANITE_4 = Family(
    "granitemoehybrid",
    defaults={"num_local_experts": 8, "layer_types": ["mamba"], "shared_intermediate_size": 1024},
    multipliers=True,
    layers_without_rope=lambda config, layers: (
        () if config.get("position_embedding_type") == "rope" else range(layers)
    ),
    mlp_size_key="shared_intermediate_size",
    gate_up_tensors=("shared_mlp.input_linear",),
    down_tensor="shared_mlp.output_linear",
)
