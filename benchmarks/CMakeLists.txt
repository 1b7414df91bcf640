find_package(benchmark REQUIRED)

add_executable(querist_benchmarks benchmarks.cpp)
target_link_libraries(querist_benchmarks PRIVATE querist_cli benchmark::benchmark)
