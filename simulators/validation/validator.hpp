#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/experiment/observer.hpp"
#include "harness/experiment/stage.hpp"
#include "simulators/validation/paper_runs.hpp"
#include "simulators/validation/trials.hpp"

namespace querist {

/// The fields are the flags of `querist validate`.
struct ValidateRequest {
  std::string user = Settings{}.user.text();
  std::string judge = Settings{}.judge.text();
  std::string against = "scripted";
  std::vector<std::string> options;
  std::vector<std::string> policies;
  std::string half = "held-out";
  std::optional<std::size_t> limit;
  std::string data;
  std::optional<double> max_cost;
  int threads = 0;
};

/// Finds the data for each section of `querist validate`, and puts the user and the judge in its worlds.
class Validator {
 public:
  Validator(Catalogs catalogs, ValidateRequest request, const Observer& observer);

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

  ValidateRequest request_;
  Warn warn_;
  Catalogs catalogs_;
  std::shared_ptr<models::CostBudget> budget_;
  /// The labelled sets are taken whole, and the suites, on which many policies play, in part.
  validation::TrialRunner labelled_;
  validation::TrialRunner played_;
  std::set<std::string> absent_;
  bool used_excerpt_ = false;
};

}  // namespace querist
