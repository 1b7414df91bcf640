#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct evp_md_ctx_st;

namespace querist {

/// Returns the hash in lower-case hexadecimal.
std::string sha256(std::string_view bytes);

/// Computes the SHA-256 of bytes that arrive in pieces.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  /// Finishes the hash, and returns it in lower-case hexadecimal.
  std::string hex() &&;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// Reads the file in pieces, since it may be a model's weights.
std::string sha256_of_file(const std::string& path);

std::vector<std::uint8_t> sha512_bytes(std::string_view bytes);

/// Hashes a sequence of fields. Each carries its length, so no two sequences run together.
class Digest {
 public:
  Digest& add(std::string_view field);
  Digest& add(double number);
  Digest& add(const std::vector<std::string>& fields);
  Digest& add_count(std::size_t count) { return add(static_cast<double>(count)); }

  [[nodiscard]] std::string hex() const { return sha256(fields_); }

 private:
  std::string fields_;
};

std::string base64(std::string_view bytes);
/// Returns nothing for text that is not base64.
std::optional<std::string> from_base64(std::string_view text);

/// So many bytes that nobody can guess, in lower-case hexadecimal.
std::string random_secret(std::size_t bytes);

}  // namespace querist
