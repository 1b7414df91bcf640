#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "harness/io/mapped_file.hpp"
#include "harness/io/safetensors_header.hpp"

namespace querist::encoders {

/// The 32-bit tensors of a safetensors file, which is mapped into memory.
class Weights {
 public:
  explicit Weights(const std::filesystem::path& file) : header_(read_safetensors_header(file)), file_(file) {}

  /// Returns the named tensor, which must hold `count` numbers. They stay valid as long as this object does.
  [[nodiscard]] std::span<const float> tensor(const std::string& name, std::size_t count) const;

 private:
  SafetensorsHeader header_;
  MappedFile file_;
};

}  // namespace querist::encoders
