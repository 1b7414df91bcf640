#include "metrics/ranking/ndcg.hpp"

#include <cmath>

namespace querist {

double ndcg(const std::vector<bool>& hits, std::size_t relevant, std::size_t depth) {
  double gained = 0;
  double ideal = 0;
  for (std::size_t rank = 0; rank < depth; ++rank) {
    const double discount = 1 / std::log2(static_cast<double>(rank) + 2);
    gained += rank < hits.size() && hits[rank] ? discount : 0;
    ideal += rank < relevant ? discount : 0;
  }
  return ideal == 0 ? 0 : gained / ideal;
}

}  // namespace querist
