#pragma once

#include <optional>
#include <vector>

#include "harness/core/suite.hpp"
#include "harness/store/journal.hpp"
#include "harness/store/manifest.hpp"

namespace querist {

/// A slot for each episode of a run or its shard, in task order. It knows where the episode's line lies, and
/// keeps nothing else of it but its status.
class EpisodePlan {
 public:
  /// `tasks` are the whole run's. The suite must outlive it.
  EpisodePlan(const Settings& settings, const Suite& suite, const std::vector<std::size_t>& tasks);

  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  [[nodiscard]] const Task& task(std::size_t slot) const { return *tasks_[slot / repeats_]; }
  [[nodiscard]] int repeat(std::size_t slot) const { return static_cast<int>(slot % repeats_); }

  /// Takes in what earlier attempts recorded, and returns the slots to play.
  std::vector<std::size_t> resume(const Journal& journal, bool retries_failed);

  /// Safe from many threads, for different slots.
  void note(std::size_t slot, Status status, LinePlace place) {
    slots_[slot] = {.place = place, .status = status};
  }

  [[nodiscard]] bool has_success() const;
  [[nodiscard]] std::optional<std::size_t> first_failure() const;
  [[nodiscard]] EpisodeLine read(Journal& journal, std::size_t slot) const {
    return journal.read(slots_[slot].place, task(slot).id, repeat(slot));
  }

 private:
  struct Slot {
    LinePlace place;
    Status status = Status::kMissing;
  };

  std::size_t repeats_;
  std::vector<const Task*> tasks_;
  std::vector<Slot> slots_;
};

}  // namespace querist
