#include "harness/io/safetensors_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>

#include "harness/core/errors.hpp"
#include "harness/io/json.hpp"

namespace querist {

static_assert(std::endian::native == std::endian::little);

SafetensorsHeader read_safetensors_header(const std::filesystem::path& file) {
  constexpr std::int64_t kLongestHeader = 100'000'000;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(file));
  std::ifstream stream(file, std::ios::binary);
  // The file starts with its header's length.
  std::array<char, 8> bytes{};
  stream.read(bytes.data(), bytes.size());
  const auto length = std::bit_cast<std::int64_t>(bytes);
  if (!stream || length < 2 || length > std::min(size - std::ssize(bytes), kLongestHeader)) {
    throw InputError(file.string() +
                     ": it is cut short, or is no safetensors file; a Git LFS pointer, perhaps");
  }
  Document document{.name = file.string() + ": its header",
                    .text = std::string(static_cast<std::size_t>(length), ' ')};
  stream.read(document.text.data(), length);
  const std::int64_t start = std::ssize(bytes) + length;
  SafetensorsHeader header;
  for (const auto& [name, record] : Json::parse(document).members()) {
    if (name == "__metadata__") {
      for (const auto& [key, value] : record.members()) {
        header.metadata[key] = value.text();
      }
      continue;
    }
    const std::vector<Json> offsets = record["data_offsets"].items();
    if (offsets.size() != 2 || offsets[0].integer() < 0 || offsets[0].integer() > offsets[1].integer() ||
        offsets[1].integer() > size - start) {
      record.fail("the tensor lies beyond the end of the file, which is cut short or damaged");
    }
    StoredTensor tensor{.file = file,
                        .type = record["dtype"].text(),
                        .begin = start + offsets[0].integer(),
                        .end = start + offsets[1].integer()};
    std::ranges::transform(record["shape"].items(), std::back_inserter(tensor.shape), &Json::integer);
    header.tensors.emplace(name, std::move(tensor));
  }
  return header;
}

}  // namespace querist
