#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/experiment/catalogs.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/experiment/observer.hpp"
#include "policies/neural/training/memory_need.hpp"
#include "policies/neural/training/process_group.hpp"

// Trains by a recipe file, as `querist train` does. Only querist-neural links this folder, which needs
// libtorch.
namespace querist {

/// The fields are the flags of `querist train`.
struct TrainRequest {
  /// The path of the recipe file.
  std::string recipe;
  Axes flags;
  std::string out;
  int threads = 0;
  int concurrency = kUsualConcurrency;
  std::optional<double> max_cost;
  neural::ProcessPlace place;
};

struct TrainingResult {
  std::filesystem::path checkpoint;
  std::string method;
  std::size_t steps = 0;
  std::size_t chosen_step = 0;
  std::size_t tasks = 0;
  std::size_t validation_tasks = 0;
  std::string metric;
  /// Each step that was validated, with that metric's value.
  std::vector<std::pair<std::size_t, double>> curve;
};

struct TrainingEstimate {
  std::filesystem::path checkpoint;
  std::string model;
  neural::MemoryNeed memory;
  /// The processes that draw on the same free memory as this one, itself included.
  std::size_t sharers = 1;
};

/// Checks every training of the recipe's sweep, and estimates its memory. It writes nothing into `out`.
std::vector<TrainingEstimate> estimate_recipes(const Catalogs& catalogs, const TrainRequest& request,
                                               const Warn& warn);

/// Checks every training of the recipe's sweep, and then carries them out, or resumes them, in turn.
std::vector<TrainingResult> train_recipes(const Catalogs& catalogs, const TrainRequest& request,
                                          const Observer& observer);

}  // namespace querist
