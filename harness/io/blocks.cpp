#include "harness/io/blocks.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "harness/core/errors.hpp"
#include "harness/io/limits.hpp"

namespace querist {
namespace {

constexpr std::size_t kFileBlock = 1U << 18U;

/// zlib's own reader of files silently drops whatever follows the last member, as lines that were appended
/// would.
class BlockReader {
 public:
  explicit BlockReader(const std::filesystem::path& path)
      : name_(name_of_file(path)),
        file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"), std::fclose) {
    if (!file_) {
      fail("cannot open: " + std::generic_category().message(errno));
    }
    if (std::error_code ignored; path != "-" && std::filesystem::is_regular_file(path, ignored)) {
      check_size(std::filesystem::file_size(path));
    }
  }

  std::size_t read(const std::function<void(std::string_view)>& visit) {
    std::string_view block = next();
    if (block.starts_with("\x1F\x8B")) {
      unpack(block, visit);
      return size_;
    }
    for (; !block.empty(); block = next()) {
      visit(checked(block));
    }
    return size_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(name_ + ": " + cause); }

  std::string_view next() {
    const std::size_t count = std::fread(buffer_.data(), 1, buffer_.size(), file_.get());
    if (std::ferror(file_.get()) != 0) {
      fail("cannot read: " + std::generic_category().message(errno));
    }
    stored_size_ += count;
    return {buffer_.data(), count};
  }

  void unpack(std::string_view block, const std::function<void(std::string_view)>& visit) {
    z_stream stream{};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) {
      throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
    std::string unpacked(kFileBlock, '\0');
    int status = Z_OK;
    for (; !block.empty(); block = next()) {
      stream.next_in = reinterpret_cast<Bytef*>(buffer_.data());
      stream.avail_in = static_cast<uInt>(block.size());
      while (stream.avail_in > 0) {
        if (status == Z_STREAM_END) {
          inflateReset(&stream);
        }
        stream.next_out = reinterpret_cast<Bytef*>(unpacked.data());
        stream.avail_out = static_cast<uInt>(unpacked.size());
        if (status = inflate(&stream, Z_NO_FLUSH); status != Z_OK && status != Z_STREAM_END) {
          fail(fmt::format("after {} bytes, the gzip data is damaged, or other bytes follow it", size_));
        }
        visit(checked({unpacked.data(), unpacked.size() - stream.avail_out}));
      }
    }
    if (status != Z_STREAM_END) {
      fail(fmt::format("after {} bytes, the gzip data ends early (is it truncated?)", size_));
    }
  }

  void check_size(std::size_t size) const {
    if (size > kLargestFile) {
      fail(fmt::format("it holds over {} MiB, which is the limit for a file", kLargestFile / kMebibyte));
    }
  }

  std::string_view checked(std::string_view block) {
    const std::size_t first_break = std::min(block.find('\n'), block.size());
    if (size_ + first_break - line_start_ > kLongestLine) {
      fail(fmt::format("the line that starts at byte {} is over {} MiB, which is the limit for a line",
                       line_start_, kLongestLine / kMebibyte));
    }
    line_start_ = first_break < block.size() ? size_ + block.rfind('\n') + 1 : line_start_;
    check_size(size_ += block.size());
    if (size_ > kLongestLine && size_ / stored_size_ > kLargestExpansion) {
      fail(fmt::format("it unpacks to over {} times its size, which is the limit for gzip",
                       kLargestExpansion));
    }
    return block;
  }

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_ = std::string(kFileBlock, '\0');
  std::size_t stored_size_ = 0;
  std::size_t size_ = 0;
  std::size_t line_start_ = 0;
};

}  // namespace

std::string name_of_file(const std::filesystem::path& path) {
  return path == "-" ? "standard input" : path.string();
}

std::size_t for_each_block(const std::filesystem::path& path,
                           const std::function<void(std::string_view)>& visit) {
  return BlockReader(path).read(visit);
}

}  // namespace querist
