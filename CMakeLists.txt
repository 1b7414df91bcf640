cmake_minimum_required(VERSION 3.25)
project(querist VERSION 0.2.0 LANGUAGES CXX)

option(QUERIST_BUILD_PROGRAM "Build more than querist::metrics and querist::plugin" ${PROJECT_IS_TOP_LEVEL})
option(QUERIST_BUILD_TESTS "Build the unit tests" ON)
option(QUERIST_BUILD_BENCHMARKS "Build the benchmarks" ON)
option(QUERIST_NEURAL "Build querist-neural, where libtorch 2.10 or later is found" ON)
option(QUERIST_WERROR "Treat warnings as errors" OFF)
option(QUERIST_UNITY "Compile the larger libraries as one file each: quicker from cold, slower after an edit" ON)
option(QUERIST_SANITIZE "Build with ASan and UBSan" OFF)
option(QUERIST_FUZZ "Instrument for libFuzzer, which takes clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE AND PROJECT_IS_TOP_LEVEL)
  # Without the first, ccache keeps nothing that uses the precompiled header. The others let one checkout reuse
  # another's work, though each has its own copy of the compiler.
  set(ccache_settings CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_BASEDIR=${PROJECT_SOURCE_DIR})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    list(APPEND ccache_settings CCACHE_COMPILERTYPE=gcc CCACHE_COMPILERCHECK=string:gcc-${CMAKE_CXX_COMPILER_VERSION})
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env ${ccache_settings} ${CCACHE})
endif()

find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n data)
if(QUERIST_BUILD_PROGRAM)
  include(cmake/packages.cmake)
endif()
# Header-only installs of Boost ship no CMake package.
find_path(BOOST_MATH_INCLUDE boost/math/distributions/students_t.hpp REQUIRED)

add_library(querist_options INTERFACE)
target_include_directories(querist_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(querist_options INTERFACE fmt::fmt)
# Fused multiply-adds would make the last digit of a score depend on the processor.
target_compile_options(querist_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers -ffp-contract=off
  $<$<BOOL:${QUERIST_WERROR}>:-Werror>)
# The Python module links what it needs of the layers. All who share the precompiled header must agree on these.
target_compile_options(querist_options INTERFACE -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections)
# oneTBB and SQLiteCpp give these to their users, and all who share the precompiled header must agree on them.
target_compile_options(querist_options INTERFACE -pthread)
target_compile_definitions(querist_options INTERFACE $<$<CONFIG:Debug>:TBB_USE_DEBUG>)
if(QUERIST_SANITIZE)
  target_compile_options(querist_options INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(querist_options INTERFACE -fsanitize=address,undefined)
  target_compile_definitions(querist_options INTERFACE _GLIBCXX_ASSERTIONS)
endif()
target_compile_options(querist_options INTERFACE $<$<BOOL:${QUERIST_FUZZ}>:-fsanitize=fuzzer-no-link>)

# The lowest layer builds the precompiled header, and the others share it.
function(querist_precompile target)
  # With a precompiled header, GCC 14 raises these three inside std::string, for code that is sound.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess;-Wno-array-bounds;-Wno-stringop-overflow;-Wno-stringop-overread>")
  if(target STREQUAL querist_scorers)
    target_precompile_headers(${target} PRIVATE <cmake/precompiled.hpp>)
  else()
    target_precompile_headers(${target} REUSE_FROM querist_scorers)
  endif()
endfunction()

# Makes the library querist_<layer> from every source file under the current folder. neural/ is a layer of its own.
function(querist_layer layer)
  cmake_parse_arguments(LAYER "" "" "PUBLIC;PRIVATE;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|examples/[^/]+)\\.cpp$")
  file(GLOB_RECURSE neural_sources neural/*.cpp)
  list(REMOVE_ITEM sources "" ${LAYER_EXCEPT} ${neural_sources})
  add_library(querist_${layer} STATIC ${sources})
  target_link_libraries(querist_${layer} PUBLIC querist_options ${LAYER_PUBLIC} PRIVATE ${LAYER_PRIVATE})
  querist_precompile(querist_${layer})
endfunction()

# Compiles the files that the patterns match into a layer, where `function` returns them.
function(querist_bundle layer function root)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}/bundle.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/bundle.cmake)
  add_custom_command(OUTPUT ${source} DEPENDS ${files} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DROOT=${root} -DFUNCTION=${function} -DOUTPUT=${source} -P ${script})
  target_sources(querist_${layer} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The headers that plugins are built against.
add_library(querist_plugin INTERFACE)
add_library(querist::plugin ALIAS querist_plugin)
set_target_properties(querist_plugin PROPERTIES EXPORT_NAME plugin)
target_compile_features(querist_plugin INTERFACE cxx_std_17)
target_include_directories(querist_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

add_subdirectory(metrics)
if(NOT QUERIST_BUILD_PROGRAM)
  return()
endif()
add_subdirectory(harness)
add_subdirectory(suites)
add_subdirectory(simulators)
add_subdirectory(policies)
add_subdirectory(results)
add_subdirectory(study)
add_subdirectory(library)
if(TARGET torch)
  add_subdirectory(training)
endif()
add_subdirectory(cli)
add_dependencies(querist querist_library querist_public_metrics)
include(cmake/install.cmake)
# For python/CMakeLists.txt.
export(TARGETS querist_harness querist_metrics querist_options querist_plugin FILE QueristTargets.cmake)
if(QUERIST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(QUERIST_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

# Suites, policies and metrics are left out: their files are siblings that use the same names.
foreach(target IN ITEMS querist_engine querist_harness querist_neural querist_results querist_simulators
    querist_study querist_tests querist_training)
  if(QUERIST_UNITY AND TARGET ${target})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endforeach()
