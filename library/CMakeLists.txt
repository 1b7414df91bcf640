add_library(querist_built_in STATIC built_in.cpp)
target_link_libraries(querist_built_in PUBLIC querist_suites querist_simulators querist_policies querist_results)
querist_precompile(querist_built_in)

# The functions of include/querist/querist.hpp.
add_library(querist_api OBJECT querist.cpp registry.cpp)
target_link_libraries(querist_api PUBLIC querist_built_in querist::plugin)
set_target_properties(querist_api PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# The installed library shows nothing but those, so that its insides never meet its user's.
add_library(querist_library SHARED)
add_library(querist::querist ALIAS querist_library)
set_target_properties(querist_library PROPERTIES EXPORT_NAME querist OUTPUT_NAME querist
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(querist_library PUBLIC querist::plugin PRIVATE querist_api)
target_link_options(querist_library PRIVATE LINKER:--exclude-libs,ALL,--gc-sections)
target_compile_features(querist_library INTERFACE cxx_std_20)
