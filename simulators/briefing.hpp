#pragma once

#include <string>
#include <vector>

#include "harness/core/intent.hpp"

namespace querist {

/// What a person must read, beside the request and its history, to play a task's user.
struct Briefing {
  struct Item {
    std::string text;
    /// The request or the context states it already.
    bool is_said = false;
  };

  std::string context;
  /// One for each of the intent's details. A clear request has none.
  std::vector<Item> items;
  /// The question that an ambiguous request stands for, where the data has it.
  std::string in_full;
};

Briefing briefing_of(const Prompt& prompt, const Intent& intent);

/// The reply that gives the detail at this position.
std::string statement_of(const Intent& intent, std::size_t position);

}  // namespace querist
