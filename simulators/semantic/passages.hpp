#pragma once

#include <string>
#include <vector>

#include "harness/text/words.hpp"

// What the semantic judge reads of a description.
namespace querist::semantic {

/// A sentence, or some clauses of a long one.
struct Passage {
  std::string text;
  Words words;
};

/// Cuts a description into passages of about twenty words. Lists of words are left out, since they state
/// nothing. `words` are those of `text`.
std::vector<Passage> passages_of(const std::string& text, const Words& words);

}  // namespace querist::semantic
