querist_layer(policies PUBLIC querist_harness)
