#pragma once

#include <cstddef>
#include <vector>

namespace querist {

/// NDCG at `depth` with binary relevance. `hits` marks the relevant items of a ranking, best first, and
/// `relevant` counts all relevant items, ranked or not.
double ndcg(const std::vector<bool>& hits, std::size_t relevant, std::size_t depth);

}  // namespace querist
