#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cli/assembly.hpp"
#include "cli/validate.hpp"
#include "simulators/validation/paper_runs.hpp"
#include "simulators/validation/trials.hpp"

namespace querist {

/// Finds the data for each section of `querist validate`, and puts the user and the judge in its worlds.
class Validator {
 public:
  Validator(ValidateArguments arguments, Warn warn);

  validation::Findings judge();
  validation::Findings replay();
  validation::Findings people();
  validation::Findings cheats();
  validation::Findings fixed();
  validation::Findings ranks();

  /// The data sets that were wanted and not found. What needed them is left out.
  [[nodiscard]] const std::set<std::string>& absent() const { return absent_; }
  /// Whether the paper's runs were an excerpt, and not the whole release.
  [[nodiscard]] bool used_excerpt() const { return used_excerpt_; }

 private:
  [[nodiscard]] std::optional<DataFiles> locate(const SuiteEntry& source, const std::string& split) const;
  [[nodiscard]] Settings settings_for(const std::string& suite, const std::string& split,
                                      const std::string& user) const;
  std::optional<DataFiles> find(const SuiteEntry& source, const std::string& split = "");
  [[nodiscard]] World ready_world(const Settings& settings) const;
  std::optional<World> world_of(const std::string& suite, const std::string& split = "");
  validation::Conditions paper_runs();
  validation::Findings second_annotation();
  validation::Findings on_each_suite(const std::function<validation::Findings(const World&)>& measure);
  validation::Findings ranks_on(const World& world);

  ValidateArguments arguments_;
  Warn warn_;
  Catalogs catalogs_ = built_in_catalogs();
  std::shared_ptr<models::CostBudget> budget_;
  /// The labelled sets are taken whole, and the suites, on which many policies play, in part.
  validation::Bench labelled_;
  validation::Bench played_;
  std::set<std::string> absent_;
  bool used_excerpt_ = false;
};

}  // namespace querist
