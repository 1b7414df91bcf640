# Tests and benchmarks need the parts put together, but none of the commands.
file(GLOB assembly assembly.cpp   ${PROJECT_SOURCE_DIR}/library/built_in.cpp)
add_library(querist_assembly STATIC ${assembly})
target_link_libraries(querist_assembly PUBLIC querist_suites querist_simulators querist_policies querist_results)

# What the commands share with the Python module.
file(GLOB scoring pairing.cpp text_metrics.cpp)
add_library(querist_scoring STATIC ${scoring})
target_link_libraries(querist_scoring PUBLIC querist_analysis querist_assembly)
querist_precompile(querist_scoring)

querist_layer(cli EXCEPT ${assembly} ${scoring}
  PUBLIC querist_scoring
  PRIVATE simdjson::simdjson tomlplusplus::tomlplusplus)


querist_bundle(cli bundled_cli_files ${PROJECT_SOURCE_DIR} completions/*
  ${PROJECT_SOURCE_DIR}/include/querist/* ${PROJECT_SOURCE_DIR}/policies/examples/curious.*
  ${PROJECT_SOURCE_DIR}/policies/examples/standalone.cmake ${PROJECT_SOURCE_DIR}/policies/python/*.py)

add_executable(querist main.cpp)
target_link_libraries(querist PRIVATE querist_cli CLI11::CLI11)

if(TARGET torch)
  add_subdirectory(neural)
endif()
