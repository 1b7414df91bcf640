find_package(Catch2 3 REQUIRED)
include(Catch)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(consumer|encoders|fuzz|kernels|neural)/[^/]+(/grid)?\\.cpp$")
add_executable(querist_tests ${sources} ${PROJECT_SOURCE_DIR}/policies/neural/training/advantages.cpp
  ${PROJECT_SOURCE_DIR}/policies/neural/training/notices.cpp)
target_link_libraries(querist_tests PRIVATE querist_api querist_study Catch2::Catch2WithMain)
querist_precompile(querist_tests)
add_dependencies(querist_tests curious curious_library)
target_compile_definitions(querist_tests PRIVATE
  EXAMPLE_PROGRAM="$<TARGET_FILE:curious>" EXAMPLE_LIBRARY="$<TARGET_FILE:curious_library>")
catch_discover_tests(querist_tests ADD_TAGS_AS_LABELS WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_executable(querist_encoder_probe encoders/probe.cpp)
target_link_libraries(querist_encoder_probe PRIVATE querist_harness)
querist_precompile(querist_encoder_probe)

add_subdirectory(fuzz)
add_subdirectory(kernels)
if(TARGET torch)
  add_subdirectory(neural)
endif()
