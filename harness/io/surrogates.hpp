#pragma once

#include <string>

namespace querist {

/// Puts U+FFFD for each escape of half a character in JSON text. Python writes those where a model stops
/// within an emoji, and they would make the whole reply unreadable.
std::string without_lone_surrogates(std::string json);

}  // namespace querist
