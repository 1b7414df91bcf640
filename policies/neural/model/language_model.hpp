#pragma once

#include "harness/checkpoints/checkpoint.hpp"
#include "policies/neural/model/adapter.hpp"
#include "policies/neural/model/decoder_files.hpp"
#include "policies/neural/text/chat_format.hpp"

// Loads a Hugging Face checkpoint: its decoder, its tokenizer and any LoRA adapter. The local model server
// and the trainer both start from here.
namespace querist::neural {

/// A checkpoint, loaded.
struct LanguageModel {
  LanguageModel(checkpoints::Checkpoint source, const Placement& placement);
  LanguageModel(const LanguageModel&) = delete;
  LanguageModel(LanguageModel&&) = delete;
  LanguageModel& operator=(const LanguageModel&) = delete;
  LanguageModel& operator=(LanguageModel&&) = delete;
  ~LanguageModel() = default;

  /// Throws Rejected if that many tokens do not fit the context.
  void check_fits(std::size_t tokens) const;

  checkpoints::Checkpoint checkpoint;
  Decoder decoder;
  Tokenizer tokenizer;
  Adapter adapter;
  /// A warning for the user, if a large model runs on the processor because no GPU was found. Otherwise
  /// empty.
  std::string warning;
};

}  // namespace querist::neural
