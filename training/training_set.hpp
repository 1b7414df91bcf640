#pragma once

#include "harness/core/slots.hpp"
#include "harness/experiment/stage.hpp"
#include "harness/models/model_pool.hpp"
#include "policies/neural/training/trainer.hpp"
#include "training/teachers.hpp"

namespace querist {

/// The worlds and tasks of one training, built from the very parts that `querist run` uses.
class TrainingSet {
 public:
  /// Takes complete settings. The catalogs must outlive it.
  /// `seen` are the clusters that the start was trained on, and `concurrency` episodes may wait on models at
  /// once.
  TrainingSet(const Catalogs& catalogs, const Settings& settings, const neural::Recipe& recipe,
              const checkpoints::SeenTasks& seen, int concurrency, const Warn& warn);
  TrainingSet(const TrainingSet&) = delete;
  TrainingSet(TrainingSet&&) = delete;
  TrainingSet& operator=(const TrainingSet&) = delete;
  TrainingSet& operator=(TrainingSet&&) = delete;
  ~TrainingSet() = default;

  /// Its functions must not outlive this.
  [[nodiscard]] neural::TrainingEnvironment environment() const;
  /// The settings and the clusters.
  [[nodiscard]] checkpoints::Provenance provenance() const;
  /// Describes the world of the training tasks, as a run's manifest would.
  [[nodiscard]] const Manifest& manifest() const { return stage_.manifest; }
  /// Keeps the replies of the other roles' models there, so that a resumed step gets the same. `budget` is
  /// this process's part of the limit.
  void keep_calls_in(const std::filesystem::path& folder, const std::shared_ptr<models::CostBudget>& budget,
                     const neural::Team& team) const;

 private:
  [[nodiscard]] const Stage& validation_stage() const { return other_split_ ? *other_split_ : stage_; }
  Episode play_in_turn(const World& world, const Policy& policy, const Task& task, int repeat) const;

  Stage stage_;
  std::optional<Stage> other_split_;
  std::vector<const Task*> tasks_;
  std::vector<const Task*> validation_tasks_;
  std::vector<std::vector<std::size_t>> strata_;
  /// 0 leaves the teacher's answers whole.
  std::size_t answer_sentences_;
  FunnelOptions funnel_;
  /// Unset for a recipe that has no warm start.
  Player teacher_;
  /// One for each episode that may wait on a served model at once.
  mutable Slots slots_;
};

}  // namespace querist
