#pragma once

#include <string>
#include <vector>

#include "harness/core/intent.hpp"

namespace querist::semantic {

/// The readings of an ambiguous request, each as a phrase that stands alone. The data's bare "Yes" and "No"
/// answer its own clarifying question, so they are spelt out from that.
struct Readings {
  /// What the user says to state its own reading, after any yes or no.
  std::string statement;
  /// The user's own reading. It is empty where the data says only what is not meant.
  std::string own;
  std::vector<std::string> rivals;
};

/// Returns the readings of an intent, which must have a detail.
Readings readings_of(const Intent& intent);

}  // namespace querist::semantic
