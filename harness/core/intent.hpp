#pragma once

#include <string>
#include <vector>

#include "harness/core/view.hpp"

// What the user knows and the policy does not. Nothing under policies/ may include this header.
namespace querist {

/// One thing that the user can say when asked.
struct Detail {
  /// A statement, a profile entry's value, or the reply that settles an ambiguous request.
  std::string text;
  /// A detail's category, or a profile entry's key.
  std::string category;
  /// The gold question that draws it out, where the data has one.
  std::string question;
  double importance = 1;
  /// False where the request or the context states it already.
  bool hidden = true;
};

/// What a final answer is scored against.
struct Gold {
  /// Aliases, references or spans.
  std::vector<std::string> answers;
  std::string scale;
  /// Arithmetic and counts, which get no partial credit.
  bool computed = false;
  /// The answers are spans of one answer, and not alternatives.
  bool all_required = false;
};

struct Intent {
  TaskKind kind = TaskKind::kAnswer;
  /// The wish in full: the intended question, the whole description or the whole profile.
  std::string description;
  /// Empty where the request is clear.
  std::vector<Detail> details;
  /// What the user might have meant instead. It shows what the ambiguity is about.
  std::vector<std::string> alternatives;
  Gold gold;
};

}  // namespace querist
