cmake_minimum_required(VERSION 3.20)
project(curious LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

# For --policy native:build/libcurious.so
add_library(curious_library MODULE curious.cpp)
set_target_properties(curious_library PROPERTIES OUTPUT_NAME curious)

# For --policy exec:build/curious
add_executable(curious curious.cpp)
