# The processor's own kernels. They need no libtorch, so they compile quickly and run under the sanitizers.
file(GLOB processor_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_library(querist_processor STATIC ${processor_sources})
target_include_directories(querist_processor PRIVATE ${CMAKE_CURRENT_LIST_DIR}/../../../..)
target_compile_options(querist_processor PRIVATE -fopenmp-simd -fno-trapping-math)
# Attention is mostly products, which fused multiply-adds make twice as fast.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/attention.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set_target_properties(querist_processor PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON)
