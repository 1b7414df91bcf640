#include "harness/core/hash.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>

#include "harness/core/errors.hpp"

namespace querist {
namespace {

void check_openssl(int status) {
  if (status != 1) {
    throw std::runtime_error("OpenSSL could not compute a hash, or draw random bytes");
  }
}

// Naming an algorithm anew for each hash takes a lock, and costs more than the hash.
const EVP_MD* sha256_algorithm() {
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return kAlgorithm;
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check_openssl(EVP_DigestInit_ex(context_.get(), sha256_algorithm(), nullptr));
}

void Sha256::add(std::string_view bytes) {
  check_openssl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

std::string Sha256::hex() && {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<std::uint8_t, 32> hash{};
  check_openssl(EVP_DigestFinal_ex(context_.get(), hash.data(), nullptr));
  std::string text;
  for (const std::uint8_t byte : hash) {
    text += {kDigits[byte / 16U], kDigits[byte % 16U]};
  }
  return text;
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return std::move(hash).hex();
}

std::string sha256_of_file(const std::string& path) {
  Sha256 hash;
  std::ifstream file(path, std::ios::binary);
  std::string block(1U << 20U, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    hash.add({block.data(), static_cast<std::size_t>(file.gcount())});
  }
  if (!file.eof()) {
    throw InputError(path + ": cannot read it for its checksum");
  }
  return std::move(hash).hex();
}

std::vector<std::uint8_t> sha512_bytes(std::string_view bytes) {
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA512", nullptr);
  std::vector<std::uint8_t> hash(64);
  check_openssl(EVP_Digest(bytes.data(), bytes.size(), hash.data(), nullptr, kAlgorithm, nullptr));
  return hash;
}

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

std::optional<std::string> from_base64(std::string_view text) {
  const std::unique_ptr<EVP_ENCODE_CTX, void (*)(EVP_ENCODE_CTX*)> context(EVP_ENCODE_CTX_new(),
                                                                           EVP_ENCODE_CTX_free);
  std::string bytes(text.size(), '\0');
  auto* const start = reinterpret_cast<unsigned char*>(bytes.data());
  int size = 0;
  int rest = 0;
  EVP_DecodeInit(context.get());
  if (EVP_DecodeUpdate(context.get(), start, &size, reinterpret_cast<const unsigned char*>(text.data()),
                       static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(context.get(), start + size, &rest) < 0) {
    return std::nullopt;
  }
  bytes.resize(static_cast<std::size_t>(size) + static_cast<std::size_t>(rest));
  return bytes;
}

std::string random_secret(std::size_t bytes) {
  std::vector<std::uint8_t> secret(bytes);
  check_openssl(RAND_bytes(secret.data(), static_cast<int>(bytes)));
  return fmt::format("{:02x}", fmt::join(secret, ""));
}

}  // namespace querist
