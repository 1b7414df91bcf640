# The CUDA kernels' own source, compiled as C++.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/policies/neural/kernels/cuda/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(querist_stand_in STATIC ${kernels} stand_in/grid.cpp)
target_include_directories(querist_stand_in SYSTEM PUBLIC stand_in)
target_link_libraries(querist_stand_in PUBLIC querist_options)
target_compile_options(querist_stand_in PRIVATE -Wno-unknown-pragmas)
set_target_properties(querist_stand_in PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON)

# A build without libtorch has these too.
if(NOT TARGET querist_processor)
  include(${PROJECT_SOURCE_DIR}/policies/neural/kernels/processor/processor.cmake)
  target_link_libraries(querist_processor PRIVATE querist_options)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(querist_kernel_tests ${sources})
target_link_libraries(querist_kernel_tests PRIVATE querist_stand_in querist_processor Catch2::Catch2WithMain)
target_compile_options(querist_kernel_tests PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
set_target_properties(querist_kernel_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
catch_discover_tests(querist_kernel_tests ADD_TAGS_AS_LABELS)
