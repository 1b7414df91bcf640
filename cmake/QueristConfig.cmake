# Gives querist::querist, querist::metrics and querist::plugin.
if(TARGET querist::querist)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/QueristTargets.cmake")

# A process has one C++ runtime, and querist::querist needs that of GCC 14 or later. Where the compiler's own may be
# older, the program is linked to the one that the install carries.
get_target_property(querist_runtime querist::querist LOCATION)
get_filename_component(querist_runtime "${querist_runtime}" DIRECTORY)
set(querist_runtime "${querist_runtime}/querist/runtime/libstdc++.so.6")
if(EXISTS "${querist_runtime}" AND NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 14))
  set_property(TARGET querist::querist APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${querist_runtime}")
endif()
unset(querist_runtime)
