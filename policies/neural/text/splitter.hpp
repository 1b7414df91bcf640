#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/io/json.hpp"

namespace querist::neural {

/// Cuts text into words, across which BPE never merges. Safe from many threads.
using Splitter = std::function<std::vector<std::string>(const std::string& text)>;

/// Builds the splitter from a tokenizer.json's normalizer and pre-tokenizer. Throws an InputError for any
/// that byte-level BPE does not use.
Splitter read_splitter(const Json& tokenizer);

}  // namespace querist::neural
