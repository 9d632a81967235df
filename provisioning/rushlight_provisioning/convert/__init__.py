"""Turn checkpoints and published bundles into the graph that the engine runs."""
