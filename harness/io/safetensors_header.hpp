#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace querist {

struct StoredTensor {
  std::filesystem::path file;
  /// The element type as the format spells it, such as "F32".
  std::string type;
  std::vector<std::int64_t> shape;
  /// The tensor's bytes, counted from the start of the file.
  std::int64_t begin;
  std::int64_t end;
};

struct SafetensorsHeader {
  std::map<std::string, StoredTensor> tensors;
  std::map<std::string, std::string> metadata;
};

/// Throws an InputError unless the header is sound and every tensor lies within the file.
SafetensorsHeader read_safetensors_header(const std::filesystem::path& file);

}  // namespace querist
