querist_layer(metrics PRIVATE Eigen3::Eigen ICU::uc ICU::data TBB::tbb)
target_include_directories(querist_metrics SYSTEM PRIVATE ${BOOST_MATH_INCLUDE})
if(QUERIST_SANITIZE)
  # GCC cannot compile Eigen's prefetches in this unoptimised build.
  set_source_files_properties(stats/leverage.cpp PROPERTIES COMPILE_DEFINITIONS EIGEN_DONT_VECTORIZE)
endif()
