include(compute.cmake)
target_link_libraries(querist_compute PRIVATE querist_options)
target_link_libraries(querist_processor PRIVATE querist_options)
if(TARGET querist_device_cuda)
  target_link_libraries(querist_device_cuda PRIVATE querist_options)
endif()

# The only other files that see libtorch.
file(GLOB tensor_sources CONFIGURE_DEPENDS */*_files.cpp model/safetensors.cpp training/process_group.cpp)
add_library(querist_tensors OBJECT ${tensor_sources})
target_link_libraries(querist_tensors PUBLIC querist_harness PRIVATE torch)
# training/gloo_names.hpp says why it stands in for these.
foreach(name IN ITEMS algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT gloo_names/gloo/${name}.h CONTENT "#include \"policies/neural/training/gloo_names.hpp\"\n")
endforeach()
target_include_directories(querist_tensors SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/gloo_names)
set_target_properties(querist_tensors PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

file(GLOB kernel_sources kernels/device_*.cpp kernels/processor/*.cpp)
querist_layer(neural EXCEPT ${compute_sources} ${tensor_sources} ${kernel_sources}
  PUBLIC querist_policies querist_compute
  PRIVATE querist_tensors ICU::i18n ICU::uc)
