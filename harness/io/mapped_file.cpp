#include "harness/io/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "harness/core/errors.hpp"

namespace querist {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    throw InputError(path.string() + ": cannot open: " + std::generic_category().message(errno));
  }
  size_ = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
  start_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  close(descriptor);
  if (start_ == MAP_FAILED) {
    throw InputError(path.string() +
                     ": cannot map it into memory: " + std::generic_category().message(cause));
  }
}

MappedFile::~MappedFile() { munmap(start_, size_); }

}  // namespace querist
