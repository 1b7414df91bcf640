# `make fuzz` builds this with clang. Other builds only list it, so that the linter reads it.
file(GLOB neural_text ${PROJECT_SOURCE_DIR}/policies/neural/jinja/*.cpp ${PROJECT_SOURCE_DIR}/policies/neural/text/alphabet.cpp
  ${PROJECT_SOURCE_DIR}/policies/neural/text/splitter.cpp ${PROJECT_SOURCE_DIR}/policies/neural/text/tokenizer.cpp)
add_executable(querist_fuzzer EXCLUDE_FROM_ALL targets.cpp)
target_link_libraries(querist_fuzzer PRIVATE querist_built_in querist_study ICU::i18n ICU::uc)
querist_precompile(querist_fuzzer)
if(QUERIST_FUZZ)
  target_sources(querist_fuzzer PRIVATE ${neural_text})
  target_link_options(querist_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
