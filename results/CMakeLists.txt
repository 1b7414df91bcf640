# What reads finished runs is a library of its own, which the Python module links.
file(GLOB analysis CONFIGURE_DEPENDS board/*.cpp compare/*.cpp regress/*.cpp report/*.cpp)
querist_layer(results EXCEPT ${analysis} PUBLIC querist_harness)

add_library(querist_analysis STATIC ${analysis})
target_link_libraries(querist_analysis PUBLIC querist_results)
querist_precompile(querist_analysis)
querist_bundle(analysis bundled_assets ${CMAKE_CURRENT_SOURCE_DIR}/assets assets/*)
