#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policies/neural/model/tensor_fwd.hpp"

namespace querist::neural {

/// The processes that train one adapter together. Each holds the whole model and does a share of each step's
/// work. All must make the same calls in the same order. By default a process is alone.
struct Team {
  std::size_t rank = 0;
  std::size_t size = 1;
  /// Returns every process's text, by rank.
  std::function<std::vector<std::string>(const std::string&)> gather = [](const std::string& own) {
    return std::vector{own};
  };
  /// Replaces a dense tensor in fp64 by its sum over the processes.
  std::function<void(const at::Tensor&)> sum = [](const at::Tensor&) {};

  /// The leader alone writes the training's folder.
  [[nodiscard]] bool is_leader() const { return rank == 0; }
  /// Returns once every process has called it.
  void meet() const { gather(""); }
};

}  // namespace querist::neural
