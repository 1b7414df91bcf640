add_executable(querist-neural main.cpp training_output.cpp)
target_link_libraries(querist-neural PRIVATE querist_console querist_training querist_device)
querist_precompile(querist-neural)
