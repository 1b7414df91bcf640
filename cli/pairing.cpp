#include "cli/pairing.hpp"

#include <fmt/format.h>

#include "harness/core/numbers.hpp"
#include "metrics/parallel.hpp"
#include "metrics/text/unicode.hpp"
#include "suites/register.hpp"

namespace querist {
namespace {

std::map<std::string, double> margins_of(const Strings& given) {
  std::map<std::string, double> margins;
  for (const std::string& text : given) {
    const std::size_t equals = text.find('=');
    const std::optional<double> margin = parse_number<double>(text.substr(equals + 1));
    if (!margin || *margin < 0) {
      throw InputError(fmt::format("--margin takes VALUE or METRIC=VALUE, with a value of 0 or more, not {}",
                                   quote(text)));
    }
    margins[equals == std::string::npos ? "" : text.substr(0, equals)] = *margin;
  }
  return margins;
}

}  // namespace

Matching matching_of(const std::string& over, bool on_common) {
  Matching matching{.over = over, .on_common = on_common};
  // Only the suites, since the other entries would bring the model client into the Python module.
  Catalogs catalogs;
  register_suites(catalogs);
  for (const SuiteEntry& suite : catalogs.suites.entries()) {
    for (const OptionSpec& option : suite.listing.options) {
      if (option.scoring_only) {
        matching.scoring_options.insert("suite." + option.name);
      }
    }
  }
  return matching;
}

Gate gate_of(const PairArguments& arguments) {
  const std::vector<StoredRun> base = read_finished({arguments.base});
  const std::vector<StoredRun> candidate = read_finished({arguments.candidate});
  Strings left_out;
  const std::vector<Matchup> matchups =
      match(base, candidate, matching_of(arguments.over, arguments.on_common),
            [&](const std::string& warning) { left_out.push_back(warning); });
  Gate gate;
  with_threads(arguments.threads, [&] {
    gate = run_gate(matchups, {.metrics = arguments.metrics, .margins = margins_of(arguments.margins)});
  });
  gate.warnings.insert(gate.warnings.begin(), left_out.begin(), left_out.end());
  return gate;
}

}  // namespace querist
