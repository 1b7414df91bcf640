#pragma once

#include <mutex>

#include "harness/encoders/layers.hpp"

// DeBERTa knows no absolute positions. The attention score of a query for a key gains two terms instead:
// the query times a key that stands for their distance, and the key times a query that stands for it.
namespace querist::encoders {

constexpr std::size_t kLongestSequence = 512;
constexpr std::size_t kDistanceBuckets = 512;

/// The row of the table of distances for two positions. Each distance up to 128 has a row of its own, and
/// longer ones share rows on a logarithmic scale.
std::size_t distance_bucket(std::size_t query, std::size_t key);

/// The queries and keys of one attention head, for one text.
struct Head {
  ConstRows queries;
  std::size_t query_count;
  ConstRows keys;
  std::size_t key_count;
  /// The head has `width` of a token's numbers, from `offset` on.
  std::size_t offset;
  std::size_t width;
};

/// The keys and queries that stand for distances in one layer. They do not depend on the text, so each is
/// computed once, when a text first needs it.
class RelativePositions {
 public:
  /// `distances` has a row for each bucket, and must outlive this object.
  explicit RelativePositions(ConstRows distances) : distances_(distances) {}

  /// Computes what texts of up to `length` tokens need. Many threads may call it at once.
  void prepare(std::size_t length, const Linear& query, const Linear& key);
  /// Adds both terms to the scores, which have a row for each query.
  void add_scores(const Head& head, Rows scores) const;

 private:
  ConstRows distances_;
  std::mutex mutex_;
  /// How many buckets on each side of the middle have been computed.
  std::size_t reach_ = 0;
  PackedMatrix queries_{kHidden, kDistanceBuckets};
  PackedMatrix keys_{kHidden, kDistanceBuckets};
};

}  // namespace querist::encoders
