querist_layer(simulators PUBLIC querist_engine)
