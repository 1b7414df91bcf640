# The model, its kernels and its optimiser. They need nothing but libtorch, so that ci/gpu-check builds on a bare host.
set(here ${CMAKE_CURRENT_LIST_DIR})
get_filename_component(root ${here}/../.. ABSOLUTE)

file(GLOB compute_sources CONFIGURE_DEPENDS ${here}/kernels/ops/*.cpp)
foreach(name IN ITEMS model/adapter model/config model/decoder model/frozen_matrix model/host_memory
    model/key_value_cache model/layout model/packing model/prefix_tree model/runtime model/sampler model/scoring
    training/advantages training/objective training/optimizer)
  list(APPEND compute_sources ${here}/${name}.cpp)
endforeach()

# at::parallel_for is OpenMP in a header, and must use the very runtime that libtorch uses.
get_target_property(torch_file torch LOCATION)
get_filename_component(torch_folder ${torch_file} DIRECTORY)
find_library(TORCH_OPENMP NAMES omp libgomp.so.1 HINTS ${torch_folder} NO_DEFAULT_PATH)
find_library(TORCH_OPENMP NAMES libgomp.so.1 REQUIRED)

include(${here}/kernels/processor/processor.cmake)

# One file, since libtorch's headers are slow enough to be worth parsing once.
add_library(querist_compute STATIC ${compute_sources})
target_include_directories(querist_compute PUBLIC ${root})
target_link_libraries(querist_compute PRIVATE querist_processor torch ${TORCH_OPENMP})
target_compile_options(querist_compute PRIVATE
  -fopenmp -fno-trapping-math -ffp-contract=off $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
set_target_properties(querist_compute PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON)

# With libtorch for the processor these two are only compiled, by `make check-cuda`.
if(CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit REQUIRED)
  file(GLOB kernel_sources CONFIGURE_DEPENDS ${here}/kernels/cuda/*.cu)
  add_library(querist_kernels STATIC EXCLUDE_FROM_ALL ${kernel_sources})
  target_include_directories(querist_kernels PRIVATE ${root})
  # A register spill, or any other use of local memory, is an error.
  target_compile_options(querist_kernels PRIVATE --expt-relaxed-constexpr -lineinfo -Werror=all-warnings
    -Xptxas=--warn-on-spills,--warn-on-local-memory-usage,--warning-as-error)
  set_target_properties(querist_kernels PROPERTIES CUDA_STANDARD 20 CUDA_ARCHITECTURES "80-real;90"
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  add_library(querist_device_cuda OBJECT EXCLUDE_FROM_ALL ${here}/kernels/device_cuda.cpp)
  target_include_directories(querist_device_cuda PRIVATE ${root})
  # pip's PyTorch brings its own NCCL, which is then the one to use.
  set(nccl_folders ${torch_folder}/../../nvidia/nccl ${torch_folder}/.. ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_TARGET_DIR})
  find_path(NCCL_HEADERS nccl.h HINTS ${nccl_folders} PATH_SUFFIXES include)
  if(NCCL_HEADERS)
    target_include_directories(querist_device_cuda SYSTEM PRIVATE ${NCCL_HEADERS})
  endif()
  target_link_libraries(querist_device_cuda PRIVATE querist_kernels torch CUDA::cudart)
  set_target_properties(querist_device_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
  if(NOT TARGET torch_cuda)
    target_compile_definitions(querist_device_cuda PRIVATE C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
  endif()
endif()

# A program links querist_device, or the tests' stand-in.
if(TARGET torch_cuda)
  find_library(NCCL_LIBRARY NAMES libnccl.so.2 HINTS ${nccl_folders} PATH_SUFFIXES lib lib64 REQUIRED)
  target_link_libraries(querist_device_cuda PRIVATE ${NCCL_LIBRARY})
  add_library(querist_device ALIAS querist_device_cuda)
else()
  add_library(querist_device OBJECT ${here}/kernels/device_none.cpp)
  target_include_directories(querist_device PRIVATE ${root})
endif()
