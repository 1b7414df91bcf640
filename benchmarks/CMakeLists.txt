find_package(benchmark REQUIRED)

add_executable(querist_benchmarks benchmarks.cpp)
target_link_libraries(querist_benchmarks PRIVATE querist_built_in benchmark::benchmark)
add_dependencies(querist_benchmarks curious curious_library)
target_compile_definitions(querist_benchmarks PRIVATE
  EXAMPLE_PROGRAM="$<TARGET_FILE:curious>" EXAMPLE_LIBRARY="$<TARGET_FILE:curious_library>")

if(TARGET torch)
  add_executable(querist_projection_benchmark EXCLUDE_FROM_ALL projection.cpp)
  target_link_libraries(querist_projection_benchmark PRIVATE
    querist_options querist_compute querist_device torch benchmark::benchmark)
endif()
