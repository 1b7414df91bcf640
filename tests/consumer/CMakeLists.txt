# Another project's use of querist::metrics: from a git URL where one is given, else from an installed Querist.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(URL)
  include(FetchContent)
  FetchContent_Declare(querist GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(querist)
else()
  find_package(Querist 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE querist::metrics)
