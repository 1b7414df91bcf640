#pragma once

#include <map>
#include <string>

namespace querist::study {

/// Every text that a participant can read, by its key under [texts] in a study's file.
using Texts = std::map<std::string, std::string>;

/// The texts that stand unless a study gives its own. `consent`, `instructions` and `finished` are empty.
Texts default_texts();

}  // namespace querist::study
