cmake_minimum_required(VERSION 3.20)
project(curious LANGUAGES CXX)

if(NOT TARGET querist::plugin)
  find_package(Querist REQUIRED)
endif()

# For --policy native:libcurious.so
add_library(curious_library MODULE curious.cpp)
set_target_properties(curious_library PROPERTIES OUTPUT_NAME curious)
target_link_libraries(curious_library PRIVATE querist::plugin)

# For --policy exec:./curious
add_executable(curious curious.cpp)
target_link_libraries(curious PRIVATE querist::plugin)
