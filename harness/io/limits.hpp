#pragma once

#include <cstddef>

// Limits on input, far above real use. docs/files.md states them.
namespace querist {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

/// The sizes of a file and of a line both count the bytes after gzip is undone.
constexpr std::size_t kLargestFile = 4096 * kMebibyte;
constexpr std::size_t kLongestLine = 128 * kMebibyte;
/// The largest factor by which big gzip data may grow when it is unpacked; text grows by 3 to 30 times. This
/// stops a gzip bomb long before kLargestFile would.
constexpr std::size_t kLargestExpansion = 500;

/// The deepest nesting of lists and objects in JSON, and of tables in TOML.
constexpr std::size_t kDeepestNesting = 200;

constexpr std::size_t kMostColumns = 100'000;

constexpr std::size_t kLargestExperiment = kMebibyte;
constexpr std::size_t kMostCells = 10'000;
constexpr std::size_t kMostEpisodes = 100'000'000;

/// The most bytes of a text that ROUGE scores. The longest common subsequence takes time, and for ROUGE-Lsum
/// memory, in proportion to the product of two lengths.
constexpr std::size_t kLongestForRouge = 200'000;

}  // namespace querist
