#pragma once

#include <filesystem>

#include "policies/neural/kernels/ops/adamw.hpp"
#include "policies/neural/model/adapter.hpp"

namespace querist::neural {

/// AdamW on an adapter. It holds all that a resumed training needs.
class Optimizer {
 public:
  /// `anchor` is the frozen copy of the adapter. It has the shapes of `adapter`, or no parameters. Both must
  /// outlive the optimizer.
  Optimizer(const Adapter& adapter, const Adapter& anchor);
  Optimizer(const Optimizer&) = delete;
  Optimizer(Optimizer&&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  Optimizer& operator=(Optimizer&&) = delete;
  ~Optimizer();

  /// Takes one step, clears the gradient, and returns the norm that the gradient had.
  double update(const AdamwOptions& descent);
  /// Prepares for a new loss: zeroes the moments, and copies the adapter's current weights into the anchor.
  void restart();

  void save(const std::filesystem::path& file, std::size_t step) const;
  /// Restores what `save` wrote, and returns the step at which it was saved.
  std::size_t load(const std::filesystem::path& file);

 private:
  std::size_t count_;
  /// The parameters, their first moments, their second moments and the anchor's parameters, `count_` of each.
  std::vector<at::Tensor> state_;
  std::vector<std::string> names_;
  std::size_t updates_ = 0;
};

}  // namespace querist::neural
