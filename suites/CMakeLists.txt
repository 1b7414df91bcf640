querist_layer(suites PUBLIC querist_engine)
querist_bundle(suites bundled_samples ${CMAKE_CURRENT_SOURCE_DIR} */sample/*)
