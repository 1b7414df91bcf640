querist_layer(harness
  PUBLIC querist_metrics nlohmann_json::nlohmann_json
  PRIVATE querist::plugin ${CMAKE_DL_LIBS} CURL::libcurl ICU::uc indicators::indicators LibArchive::LibArchive
    OpenSSL::Crypto simdjson::simdjson SQLite3::SQLite3 SQLiteCpp Threads::Threads ZLIB::ZLIB)
querist_bundle(harness bundled_prompts ${CMAKE_CURRENT_SOURCE_DIR}/prompts prompts/*.txt)
# The Python module links this library without simdjson and indicators, so their users stay in objects of their own.
set_source_files_properties(encoders/unigram.cpp io/progress.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS QUERIST_VERSION="${PROJECT_VERSION}" SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
