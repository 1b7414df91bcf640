#pragma once

#include <cstddef>
#include <string>

#include "harness/models/model.hpp"

namespace querist::models {

struct Likelihood {
  /// In nats, over the whole continuation.
  double log_probability = 0;
  std::size_t tokens = 1;
};

/// Throws an InputError where the server gives no log-probability for each token of a prompt.
Likelihood log_likelihood(Model& model, const std::string& context, const std::string& continuation);

/// Also throws where it gives some, but they cannot be those of the tokens that they stand beside.
void check_likelihoods(Model& model);

}  // namespace querist::models
