# The scorers need neither oneTBB nor Eigen, and other projects can use them as querist::metrics.
file(GLOB scorers CONFIGURE_DEPENDS answers/*.cpp text/*.cpp stats/clustered.cpp stats/inference.cpp)
add_library(querist_scorers OBJECT ${scorers})
target_link_libraries(querist_scorers PRIVATE querist_options ICU::uc)
target_include_directories(querist_scorers SYSTEM PRIVATE ${BOOST_MATH_INCLUDE})
querist_precompile(querist_scorers)
# At -O2, GCC vectorises only loops whose length it knows.
target_compile_options(querist_scorers PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>)

if(PROJECT_IS_TOP_LEVEL)
  # The installed one is shared, so that its user needs none of its packages, and may have an older compiler.
  add_library(querist_public_metrics SHARED $<TARGET_OBJECTS:querist_scorers>)
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ HAS_STATIC_RUNTIME)
  if(HAS_STATIC_RUNTIME)
    target_link_options(querist_public_metrics PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL,--gc-sections)
  endif()
else()
  add_library(querist_public_metrics STATIC $<TARGET_OBJECTS:querist_scorers>)
endif()
add_library(querist::metrics ALIAS querist_public_metrics)
set_target_properties(querist_public_metrics PROPERTIES EXPORT_NAME metrics OUTPUT_NAME querist-metrics)
target_link_libraries(querist_public_metrics PRIVATE "$<BUILD_INTERFACE:querist_options;ICU::uc;ICU::data>")
target_compile_features(querist_public_metrics INTERFACE cxx_std_20)
target_include_directories(querist_public_metrics INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR};${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:include>" "$<INSTALL_INTERFACE:include/querist>")

if(NOT QUERIST_BUILD_PROGRAM)
  return()
endif()
querist_layer(metrics EXCEPT ${scorers} PRIVATE Eigen3::Eigen ICU::uc ICU::data TBB::tbb)
target_sources(querist_metrics PRIVATE $<TARGET_OBJECTS:querist_scorers>)
target_include_directories(querist_metrics SYSTEM PRIVATE ${BOOST_MATH_INCLUDE})
if(QUERIST_SANITIZE)
  # GCC cannot compile Eigen's prefetches in this unoptimised build.
  set_source_files_properties(stats/leverage.cpp PROPERTIES COMPILE_DEFINITIONS EIGEN_DONT_VECTORIZE)
endif()
