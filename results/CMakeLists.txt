querist_layer(results PUBLIC querist_harness)
