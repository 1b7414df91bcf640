#pragma once

#include <string>

#include "harness/text/words.hpp"

// A description earns credit only for what it asserts, and not for what it asks, rules out or guesses.
namespace querist::semantic {

/// The text without its questions, its alternatives ("clear or cloudy"), and what it sets aside ("instead of
/// a brick wall").
std::string asserted_text(const std::string& text);

/// Whether the description says this value of a detail only as one guess among others: "red, blue, green", or
/// "The wall is red. The wall is blue. The wall is green."
bool only_guesses(const Words& description, const Words& detail, std::size_t value);

}  // namespace querist::semantic
