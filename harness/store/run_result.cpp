#include "harness/store/run_result.hpp"

#include <fmt/format.h>

namespace querist {

std::vector<std::string> RunResults::reuse_notices() const {
  std::vector<std::string> notices;
  for (const RunResult& run : runs) {
    for (const auto& [role, usage] : run.usage) {
      if (usage.reused > 0) {
        notices.push_back(
            fmt::format("{}: reused {} of the {}'s replies from the cache, after a spot check of its server",
                        run.folder.string(), usage.reused, role));
      }
    }
  }
  return notices;
}

}  // namespace querist
