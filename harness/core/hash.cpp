#include "harness/core/hash.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <iterator>
#include <stdexcept>

namespace querist {
namespace {

std::vector<std::uint8_t> hash(std::string_view bytes, const EVP_MD* algorithm) {
  std::vector<std::uint8_t> result(static_cast<std::size_t>(EVP_MD_get_size(algorithm)));
  if (EVP_Digest(bytes.data(), bytes.size(), result.data(), nullptr, algorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL could not compute a hash");
  }
  return result;
}

}  // namespace

std::string sha256(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(hash(bytes, EVP_sha256()), ""));
}

std::vector<std::uint8_t> sha512_bytes(std::string_view bytes) { return hash(bytes, EVP_sha512()); }

Digest& Digest::add(std::string_view field) {
  fmt::format_to(std::back_inserter(fields_), "{}:{}", field.size(), field);
  return *this;
}

Digest& Digest::add(double number) { return add(fmt::format("{}", number)); }

Digest& Digest::add(const std::vector<std::string>& fields) {
  add_count(fields.size());
  for (const std::string& field : fields) {
    add(field);
  }
  return *this;
}

}  // namespace querist
