# The wheel's own part, which scikit-build-core builds. The programs and their libraries come from `make`,
# so that the wheel scores with the very code and the pinned packages that a checkout does.
cmake_minimum_required(VERSION 3.25)

get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
if("$ENV{QUERIST_NEURAL}" MATCHES "^(OFF|off|0)$")
  set(goal core)
  set(component "--component core")
else()
  set(goal build)
  set(torch ${root}/.tools/neural)
endif()
execute_process(COMMAND make --directory ${root} ${goal} COMMAND_ERROR_IS_FATAL ANY)
set(tools ${root}/.tools/build)
set(CMAKE_CXX_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-c++)
set(CMAKE_CXX_COMPILER_LAUNCHER ${tools}/bin/ccache)
list(PREPEND CMAKE_PREFIX_PATH ${tools})

project(querist_python LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
# Debian's and Ubuntu's Python keep pyconfig.h under /usr/include, where the pinned compiler does not look.
list(GET Python_INCLUDE_DIRS 0 python_headers)
add_compile_options("-idirafter${python_headers}/..")
find_package(nanobind REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc data)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
# The module needs none of these, and some would need a newer C++ runtime than Python's process may have.
foreach(unused IN ITEMS CURL::libcurl Eigen3::Eigen ICU::i18n indicators::indicators LibArchive::LibArchive
    nlohmann_json::nlohmann_json simdjson::simdjson SQLite3::SQLite3 SQLiteCpp TBB::tbb)
  add_library(${unused} INTERFACE IMPORTED)
endforeach()
include(${root}/build/QueristTargets.cmake)

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN querist core.cpp threads.cpp)
target_link_libraries(_core PRIVATE querist_harness)
# Python may have loaded an older C++ runtime, so the module has its own, and shows it to nobody.
target_link_options(_core PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL,--gc-sections)

install(TARGETS _core DESTINATION querist)
# Policies that `querist policy new` writes import it under this name.
install(FILES ${root}/policies/python/querist_policy.py DESTINATION .)
# The package's folder is also a whole install, with the layout that `make install` gives.
install(CODE "
  set(tools [[${tools}]])
  set(torch [[${torch}]])
  set(package \"\${CMAKE_INSTALL_PREFIX}/querist\")
  execute_process(COMMAND \${tools}/bin/cmake --install [[${root}/build]] ${component} --strip --prefix \${package}
    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  set(program \${package}/bin/querist)
  set(library \${package}/$<TARGET_FILE_NAME:_core> \${package}/lib/libquerist.so \${package}/lib/libquerist-metrics.so)
  set(carried \${package}/lib/querist)
  set(licenses \${package}/share/querist/licenses)")
install(SCRIPT ${root}/cmake/carry_libraries.cmake)
install(CODE "
  file(GLOB icu \${carried}/libquerist-icuuc.so.*)
  execute_process(COMMAND [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_SOURCE_DIR}/lower_requirement.py]] \${icu}
    COMMAND_ERROR_IS_FATAL ANY)")
