#pragma once

#include <string_view>

#include "harness/core/task.hpp"
#include "harness/text/words.hpp"
#include "simulators/semantic/readings.hpp"

namespace querist::semantic {

/// What sets the readings of an ambiguous request apart.
struct Cues {
  /// The request's stems that hold in every reading. A question adds nothing by naming them.
  Stems settled;
  /// The other terms of the readings, and of the data's own clarifying question.
  Words words;
  /// The topics in which the readings differ, such as time for "2019".
  Topics topics = 0;
  /// The request's words that a reading makes more specific: "contracts", where the request says "contracts"
  /// and a reading says "commodity contracts".
  Stems narrowed;
};

Cues cues_of(const Words& request, const Intent& intent, const Readings& readings);

/// The terms of a text that are not among the settled stems.
Words new_terms(std::string_view text, const Stems& settled);

}  // namespace querist::semantic
