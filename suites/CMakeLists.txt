querist_layer(suites PUBLIC querist_harness)

file(GLOB samples CONFIGURE_DEPENDS */sample/*)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/bundled_samples.cpp)
set(script ${PROJECT_SOURCE_DIR}/cmake/bundle_samples.cmake)
add_custom_command(OUTPUT ${bundle} DEPENDS ${samples} ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSUITES=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${bundle} -P ${script})
target_sources(querist_suites PRIVATE ${bundle})
