#include "harness/encoders/relative_positions.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace querist::encoders {
namespace {

constexpr std::size_t kMiddleBucket = kDistanceBuckets / 2;

/// The bucket of each difference of positions, from -511 to 511.
constexpr auto kBucketOfDifference = [] {
  constexpr std::size_t kExactDistances = 128;
  // Each shared bucket ends this many times further out than the last: (511 / 128)^(1 / 127), rounded up.
  constexpr double kGrowth = 1.0109599344772;
  std::array<std::uint16_t, (2 * kLongestSequence) - 1> buckets{};
  std::size_t steps = 0;
  double end = kExactDistances;
  for (std::size_t distance = 0; distance < kLongestSequence; ++distance) {
    if (distance <= kExactDistances) {
      steps = distance;
    }
    while (static_cast<double>(distance) > end) {
      end *= kGrowth;
      ++steps;
    }
    buckets[kLongestSequence - 1 + distance] = static_cast<std::uint16_t>(kMiddleBucket + steps);
    buckets[kLongestSequence - 1 - distance] = static_cast<std::uint16_t>(kMiddleBucket - steps);
  }
  return buckets;
}();

/// A few neighbouring tokens meet only a band of the distances, so they are multiplied together.
constexpr std::size_t kBandRows = 6;

/// Multiplies the tokens by the table's columns from `lowest` to `highest`, into the same columns of `band`.
void multiply_band(ConstRows tokens, std::size_t rows, std::size_t width, Panels table, std::size_t lowest,
                   std::size_t highest, Rows band) {
  const std::size_t first = lowest / kPanel * kPanel;
  multiply({.left = tokens,
            .right = table.from(0, first),
            .out = band.from(0, first),
            .rows = rows,
            .depth = width,
            .columns = round_up_to_panel(highest + 1) - first});
}

}  // namespace

std::size_t distance_bucket(std::size_t query, std::size_t key) {
  return kBucketOfDifference[kLongestSequence - 1 + query - key];
}

void RelativePositions::prepare(std::size_t length, const Linear& query, const Linear& key) {
  const std::size_t reach = round_up_to_panel(distance_bucket(length - 1, 0) + 1 - kMiddleBucket);
  const std::scoped_lock lock(mutex_);
  if (reach <= reach_) {
    return;
  }
  // Other threads may be reading the panels within the old reach, and these lie outside it.
  Matrix projected(reach - reach_, kHidden);
  for (const std::size_t first : {kMiddleBucket - reach, kMiddleBucket + reach_}) {
    query.apply(distances_.from(first), projected.rows(), projected.write());
    queries_.set_columns(first, projected.read(), projected.rows());
    key.apply(distances_.from(first), projected.rows(), projected.write());
    keys_.set_columns(first, projected.read(), projected.rows());
  }
  reach_ = reach;
}

void RelativePositions::add_scores(const Head& head, Rows scores) const {
  alignas(64) std::array<float, kBandRows * kDistanceBuckets> room;
  const Rows band{room.data(), kDistanceBuckets};
  for (std::size_t first = 0; first < head.query_count; first += kBandRows) {
    const std::size_t end = std::min(first + kBandRows, head.query_count);
    multiply_band(head.queries.from(first), end - first, head.width, keys_.panels().from(head.offset, 0),
                  distance_bucket(first, head.key_count - 1), distance_bucket(end - 1, 0), band);
    for (std::size_t query = first; query < end; ++query) {
      for (std::size_t key = 0; key < head.key_count; ++key) {
        scores[query][key] += band[query - first][distance_bucket(query, key)];
      }
    }
  }
  for (std::size_t first = 0; first < head.key_count; first += kBandRows) {
    const std::size_t end = std::min(first + kBandRows, head.key_count);
    multiply_band(head.keys.from(first), end - first, head.width, queries_.panels().from(head.offset, 0),
                  distance_bucket(0, end - 1), distance_bucket(head.query_count - 1, first), band);
    for (std::size_t key = first; key < end; ++key) {
      for (std::size_t query = 0; query < head.query_count; ++query) {
        scores[query][key] += band[key - first][distance_bucket(query, key)];
      }
    }
  }
}

}  // namespace querist::encoders
