querist_layer(metrics PRIVATE ICU::uc ICU::data)
target_include_directories(querist_metrics SYSTEM PRIVATE ${BOOST_MATH_INCLUDE})
