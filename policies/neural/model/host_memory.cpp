#include "policies/neural/model/host_memory.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace querist::neural {
namespace {

/// Returns the number that follows a word in one of the kernel's files, or without a word its first number.
std::optional<std::size_t> number_in(const std::filesystem::path& file, const std::string& word = "") {
  std::ifstream text(file);
  for (std::string next; next != word && text >> next;) {
  }
  std::size_t number = 0;
  return text >> number ? std::optional(number) : std::nullopt;
}

}  // namespace

std::size_t free_host_memory() {
  const std::optional<std::size_t> kibibytes = number_in("/proc/meminfo", "MemAvailable:");
  std::size_t free = kibibytes ? *kibibytes * 1024 : std::numeric_limits<std::size_t>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_first_version = line.find(":memory:") != std::string::npos;
    if (!is_first_version && !line.starts_with("0::")) {
      continue;
    }
    const std::string root = is_first_version ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
    for (std::filesystem::path group = root + line.substr(line.find('/')); group.string().starts_with(root);
         group = group.parent_path()) {
      // Cached files count towards a group's use, but give way, so only other memory is subtracted.
      if (const auto limit = number_in(group / (is_first_version ? "memory.limit_in_bytes" : "memory.max"))) {
        const auto used = number_in(group / "memory.stat", is_first_version ? "total_rss" : "anon");
        free = std::min(free, *limit - std::min(*limit, used.value_or(0)));
      }
    }
  }
  return free;
}

}  // namespace querist::neural
