#pragma once

#include <string>

namespace querist {

/// The Porter stem of a lower-case word, with NLTK's extensions, as rouge-score uses it.
std::string porter_stem(std::string word);

}  // namespace querist
