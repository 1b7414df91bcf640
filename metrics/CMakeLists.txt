querist_layer(metrics PRIVATE Eigen3::Eigen ICU::uc ICU::data TBB::tbb)
target_include_directories(querist_metrics SYSTEM PRIVATE ${BOOST_MATH_INCLUDE})
