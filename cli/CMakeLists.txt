# What querist-neural shares with the program.
add_library(querist_console STATIC console.cpp guard.cpp)
target_link_libraries(querist_console PUBLIC querist_built_in)
querist_precompile(querist_console)

# Each command includes CLI11, which is slow to compile, so they are always compiled as one file.
file(GLOB commands CONFIGURE_DEPENDS *.cpp)
list(FILTER commands EXCLUDE REGEX "/(console|guard)\\.cpp$")
add_executable(querist ${commands})
target_link_libraries(querist PRIVATE querist_console querist_study_server CLI11::CLI11)
set_target_properties(querist PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(querist PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
querist_precompile(querist)

querist_bundle(console bundled_cli_files ${PROJECT_SOURCE_DIR} completions/*
  ${PROJECT_SOURCE_DIR}/include/querist/plugin* ${PROJECT_SOURCE_DIR}/policies/examples/curious.*
  ${PROJECT_SOURCE_DIR}/policies/examples/standalone.cmake ${PROJECT_SOURCE_DIR}/policies/python/*.py)

if(TARGET torch)
  add_subdirectory(neural)
endif()
