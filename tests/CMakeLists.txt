find_package(Catch2 3 REQUIRED)
include(Catch)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(querist_tests ${sources})
target_link_libraries(querist_tests PRIVATE querist_cli Catch2::Catch2WithMain)
catch_discover_tests(querist_tests ADD_TAGS_AS_LABELS WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
