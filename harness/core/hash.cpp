#include "harness/core/hash.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>

#include "harness/core/errors.hpp"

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

std::string sha256_of_file(const std::string& path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool sound = EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1;
  std::ifstream file(path, std::ios::binary);
  std::string block(1U << 20U, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    sound =
        sound && EVP_DigestUpdate(context.get(), block.data(), static_cast<std::size_t>(file.gcount())) == 1;
  }
  std::array<std::uint8_t, 32> result{};
  if (!file.eof() || !sound || EVP_DigestFinal_ex(context.get(), result.data(), nullptr) != 1) {
    throw InputError(path + ": cannot read it for its checksum");
  }
  return fmt::format("{:02x}", fmt::join(result, ""));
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

std::string base64(std::string_view bytes) {
  std::string text((4 * ((bytes.size() + 2) / 3)) + 1, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  text.pop_back();
  return text;
}

}  // namespace querist
