querist_layer(study EXCEPT ${CMAKE_CURRENT_SOURCE_DIR}/web/http_server.cpp
  PUBLIC querist_results querist_simulators PRIVATE SQLite3::SQLite3 SQLiteCpp)
querist_bundle(study bundled_study_assets ${CMAKE_CURRENT_SOURCE_DIR}/assets assets/*)

# cpp-httplib is slow to compile, and only the program needs it.
add_library(querist_study_server STATIC web/http_server.cpp)
target_link_libraries(querist_study_server PUBLIC querist_study)
target_include_directories(querist_study_server SYSTEM PRIVATE ${HTTPLIB_INCLUDE})
querist_precompile(querist_study_server)
