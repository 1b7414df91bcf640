querist_layer(results PUBLIC querist_engine)
querist_bundle(results bundled_assets ${CMAKE_CURRENT_SOURCE_DIR}/assets assets/*)
