#include "harness/episode/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "harness/core/errors.hpp"
#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

std::vector<std::size_t> sample_tasks(const std::vector<Task>& tasks, std::size_t limit, std::size_t seed) {
  std::vector<std::size_t> chosen(std::min(limit, tasks.size()));
  if (limit >= tasks.size()) {
    std::iota(chosen.begin(), chosen.end(), std::size_t{0});
    return chosen;
  }
  std::map<std::optional<bool>, std::map<std::string, std::size_t>> shuffled_strata;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    shuffled_strata[tasks[i].ambiguous][sha256(fmt::format("{}:limit:{}", seed, tasks[i].id))] = i;
  }
  // Spreading each stratum evenly over one queue makes every prefix of the queue proportional.
  std::vector<std::tuple<double, std::string, std::size_t>> queue;
  for (const auto& [ambiguous, stratum] : shuffled_strata) {
    std::size_t rank = 0;
    for (const auto& [lot, position] : stratum) {
      queue.emplace_back(ratio((2 * rank++) + 1, 2 * stratum.size()), lot, position);
    }
  }
  std::ranges::sort(queue);
  for (std::size_t i = 0; i < limit; ++i) {
    chosen[i] = std::get<2>(queue[i]);
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<std::size_t> listed_tasks(const std::vector<Task>& tasks, const Document& list) {
  std::map<std::string_view, std::size_t> positions;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    positions[tasks[i].id] = i;
  }
  std::set<std::size_t> chosen;
  list.for_each_line([&](std::string_view text, std::size_t line) {
    const auto found = positions.find(trim(text));
    if (found == positions.end()) {
      list.fail(line,
                fmt::format("no task has the id {}; ids look like {}", quote(text), quote(tasks.front().id)));
    }
    chosen.insert(found->second);
  });
  if (chosen.empty()) {
    list.fail(1, "expected one task id a line, found none");
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace querist
