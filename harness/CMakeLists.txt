# What carries out whole commands is a library of its own, on top of the rest.
file(GLOB engine CONFIGURE_DEPENDS cluster/*.cpp experiment/*.cpp plugin/caller_link.cpp
  plugin/contract_check.cpp plugin/env_*.cpp scoring/text_pairs.cpp)
querist_layer(harness EXCEPT ${engine}
  PUBLIC querist_metrics nlohmann_json::nlohmann_json
  PRIVATE querist::plugin ${CMAKE_DL_LIBS} CURL::libcurl ICU::i18n ICU::uc indicators::indicators LibArchive::LibArchive
    OpenSSL::Crypto simdjson::simdjson SQLite3::SQLite3 SQLiteCpp Threads::Threads ZLIB::ZLIB)
querist_bundle(harness bundled_prompts ${CMAKE_CURRENT_SOURCE_DIR}/prompts prompts/*.txt)
# The Python module links this library without simdjson and indicators, so their users stay in objects of their own.
set_source_files_properties(encoders/unigram.cpp io/progress.cpp store/parse_episode.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS QUERIST_VERSION="${PROJECT_VERSION}" SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

add_library(querist_engine STATIC ${engine})
target_link_libraries(querist_engine PUBLIC querist_harness PRIVATE simdjson::simdjson tomlplusplus::tomlplusplus)
querist_precompile(querist_engine)
set_source_files_properties(experiment/toml.cpp scoring/text_pairs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
