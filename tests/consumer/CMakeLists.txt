# Another project's use of Querist: the metrics from a git URL where one is given, else both libraries from an install.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(URL)
  include(FetchContent)
  FetchContent_Declare(querist GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(querist)
else()
  find_package(Querist 0.1 REQUIRED)
  add_executable(library_consumer library.cpp)
  target_link_libraries(library_consumer PRIVATE querist::querist)
  target_compile_options(library_consumer PRIVATE -Wall -Wextra -Werror)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE querist::metrics)
