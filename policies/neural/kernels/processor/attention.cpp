#include "policies/neural/kernels/processor/attention.hpp"

#include <limits>

#include "policies/neural/kernels/processor/small_matrix.hpp"

// Every matrix of scores is [keys, queries], so that a softmax runs down the lanes and never across them. A
// key that a query does not see adds exactly 0 to its sums.
namespace querist::neural {
namespace {

constexpr std::int64_t kQueries = QueryTile::kMostQueries;
/// The keys that are copied out of the cache at a time.
constexpr std::int64_t kKeysAtOnce = 32;

template <typename Number, int kLanes>
class TileWork {
 public:
  TileWork(const TiledAttention& job, const QueryTile& tile, std::int64_t key_head)
      : job_(job), tile_(&tile), key_head_(key_head), size_(job.heads.size), keys_(std::ssize(tile.keys)) {}

  void forward() const {
    SmallMatrix queries = transposed(rows_of(job_.queries, job_.heads.scale));
    SmallMatrix scores(keys_, kQueries);
    SmallMatrix stretch(kKeysAtOnce, size_);
    for (std::int64_t first = 0; first < keys_; first += kKeysAtOnce) {
      const std::int64_t count = copy_out(stretch, first, key_head_);
      score(scores.row(first), stretch, queries, first, count);
    }
    SmallMatrix most(1, kQueries);
    SmallMatrix totals(1, kQueries);
    weigh(scores.row(0), most.row(0), totals.row(0));
    SmallMatrix sums(size_, kQueries);
    for (std::int64_t first = 0; first < keys_; first += kKeysAtOnce) {
      const std::int64_t count = copy_out(stretch, first, value_head());
      add_product<kLanes>(sums.row(0), size_, kQueries, stretch.view().transposed(), scores.row(first),
                          count);
    }
    for (std::int64_t query = 0; query < tile_->queries; ++query) {
      write_column(job_.out, sums, query, 1 / totals.row(0)[query]);
      job_.log_totals[head_of(query)] = most.row(0)[query] + std::log(totals.row(0)[query]);
    }
  }

  // With P for the weights and O for the output: dP = V dO, and dS = P (dP - dO . O).
  void backward(const AttentionGradients& gradients) const {
    SmallMatrix query_rows = rows_of(job_.queries, job_.heads.scale);
    SmallMatrix slope_rows = rows_of(gradients.of_out, 1);
    SmallMatrix queries = transposed(query_rows);
    SmallMatrix slopes = transposed(slope_rows);
    SmallMatrix offsets = offsets_of(slope_rows);
    SmallMatrix keys(kKeysAtOnce, size_);
    SmallMatrix values(kKeysAtOnce, size_);
    SmallMatrix weights(kKeysAtOnce, kQueries);
    SmallMatrix by_scores(kKeysAtOnce, kQueries);
    SmallMatrix by_queries(size_, kQueries);
    for (std::int64_t first = 0; first < keys_; first += kKeysAtOnce) {
      const std::int64_t count = copy_out(keys, first, key_head_);
      copy_out(values, first, value_head());
      weights.clear();
      by_scores.clear();
      score(weights.row(0), keys, queries, first, count);
      add_product<kLanes>(by_scores.row(0), count, kQueries, values.view(), slopes.row(0), size_);
      through_softmax(weights.row(0), by_scores.row(0), count, offsets);
      add_product<kLanes>(by_queries.row(0), size_, kQueries, keys.view().transposed(), by_scores.row(0),
                          count);

      const auto add_to_memory = [&](std::int64_t head, SmallMatrix& factors, SmallMatrix& rows) {
        values.clear();
        add_product<kLanes>(values.row(0), count, values.columns(), factors.view(), rows.row(0),
                            tile_->queries);
        for (std::int64_t key = 0; key < count; ++key) {
          add_row(gradients.of_memory + place_of(first + key, head), values.row(key));
        }
      };
      add_to_memory(key_head_, by_scores, query_rows);
      add_to_memory(value_head(), weights, slope_rows);
    }
    for (std::int64_t query = 0; query < tile_->queries; ++query) {
      write_column(gradients.of_queries, by_queries, query, job_.heads.scale);
    }
  }

 private:
  [[nodiscard]] std::int64_t value_head() const { return job_.heads.key_heads + key_head_; }

  /// The index of a query's head among the heads of all rows.
  [[nodiscard]] std::int64_t head_of(std::int64_t query) const {
    const std::int64_t group = job_.heads.group;
    const std::int64_t number = tile_->first_query + query;
    return (((number / group * job_.heads.key_heads) + key_head_) * group) + (number % group);
  }

  /// The offset in the cache of a key's or a value's first number.
  [[nodiscard]] std::int64_t place_of(std::int64_t key, std::int64_t head) const {
    return ((tile_->keys[static_cast<std::size_t>(key)].slot * job_.heads.key_heads * 2) + head) * size_;
  }

  void widen_row(float* to, const Number* from, float factor) const {
#pragma omp simd
    for (std::int64_t at = 0; at < size_; ++at) {
      to[at] = widened(from[at]) * factor;
    }
  }

  void add_row(float* to, const float* from) const {
#pragma omp simd
    for (std::int64_t at = 0; at < size_; ++at) {
      to[at] += from[at];
    }
  }

  /// Returns the tile's heads of a tensor that has the queries' shape, as [queries, size].
  [[nodiscard]] SmallMatrix rows_of(const void* tensor, float factor) const {
    SmallMatrix rows(kQueries, size_);
    for (std::int64_t query = 0; query < tile_->queries; ++query) {
      widen_row(rows.row(query), static_cast<const Number*>(tensor) + (head_of(query) * size_), factor);
    }
    return rows;
  }

  [[nodiscard]] SmallMatrix transposed(SmallMatrix rows) const {
    SmallMatrix columns(size_, kQueries);
    for (std::int64_t at = 0; at < size_; ++at) {
      for (std::int64_t query = 0; query < kQueries; ++query) {
        columns.row(at)[query] = rows.row(query)[at];
      }
    }
    return columns;
  }

  void write_column(void* tensor, SmallMatrix& columns, std::int64_t query, float factor) const {
    Number* const head = static_cast<Number*>(tensor) + (head_of(query) * size_);
    for (std::int64_t at = 0; at < size_; ++at) {
      store(head[at], columns.row(at)[query] * factor);
    }
  }

  /// Copies the next stretch of keys or values, and returns its length. Slots are scattered, so the processor
  /// must be told which come after it.
  std::int64_t copy_out(SmallMatrix& stretch, std::int64_t first, std::int64_t head) const {
    constexpr std::int64_t kInLine = 64 / sizeof(Number);
    const auto* const memory = static_cast<const Number*>(job_.memory);
    const std::int64_t count = std::min(kKeysAtOnce, keys_ - first);
    for (std::int64_t key = 0; key < count; ++key) {
      widen_row(stretch.row(key), memory + place_of(first + key, head), 1);
      const Number* const later = memory + place_of(std::min(first + key + kKeysAtOnce, keys_ - 1), head);
      for (std::int64_t at = 0; at < size_; at += kInLine) {
        __builtin_prefetch(later + at);
      }
    }
    return count;
  }

  /// Fills zeroed `scores` for a stretch of keys. A score is minus infinity where the query does not see the
  /// key.
  void score(float* scores, SmallMatrix& keys, SmallMatrix& queries, std::int64_t first,
             std::int64_t count) const {
    add_product<kLanes>(scores, count, kQueries, keys.view(), queries.row(0), size_);
    if (const float cap = job_.heads.cap; cap > 0) {
#pragma omp simd
      for (std::int64_t at = 0; at < count * kQueries; ++at) {
        scores[at] = cap * ((2 * sigmoid(scores[at] * (2 / cap))) - 1);
      }
    }
    for (std::int64_t key = 0; key < count; ++key) {
      const std::uint32_t seen_by = tile_->keys[static_cast<std::size_t>(first + key)].seen_by;
      float* const own = scores + (key * kQueries);
#pragma omp simd
      for (std::uint32_t query = 0; query < std::uint32_t{kQueries}; ++query) {
        own[query] = ((seen_by >> query) & 1U) != 0 ? own[query] : -INFINITY;
      }
    }
  }

  /// Turns the scores into exp(score - most), and adds them up for each query.
  void weigh(float* scores, float* most, float* totals) const {
    std::fill_n(most, kQueries, std::numeric_limits<float>::lowest());
    for (const float* own = scores; own < scores + (keys_ * kQueries); own += kQueries) {
#pragma omp simd
      for (std::int64_t query = 0; query < kQueries; ++query) {
        most[query] = own[query] > most[query] ? own[query] : most[query];
      }
    }
    for (float* own = scores; own < scores + (keys_ * kQueries); own += kQueries) {
#pragma omp simd
      for (std::int64_t query = 0; query < kQueries; ++query) {
        own[query] = small_exp(own[query] - most[query]);
        totals[query] += own[query];
      }
    }
  }

  /// Returns two rows: each query's log-total, and its dO . O.
  [[nodiscard]] SmallMatrix offsets_of(SmallMatrix& slope_rows) const {
    SmallMatrix offsets(2, kQueries);
    SmallMatrix out_rows = rows_of(job_.out, 1);
    for (std::int64_t query = 0; query < tile_->queries; ++query) {
      const float* const out = out_rows.row(query);
      const float* const slopes = slope_rows.row(query);
      float dot = 0;
#pragma omp simd reduction(+ : dot)
      for (std::int64_t at = 0; at < size_; ++at) {
        dot += out[at] * slopes[at];
      }
      offsets.row(0)[query] = job_.log_totals[head_of(query)];
      offsets.row(1)[query] = dot;
    }
    return offsets;
  }

  /// Turns scores into weights, and the gradient by the weights into the gradient by the uncapped scores.
  void through_softmax(float* scores, float* slopes, std::int64_t count, SmallMatrix& offsets) const {
    const float* const log_totals = offsets.row(0);
    const float* const dots = offsets.row(1);
    const float per_cap = job_.heads.cap > 0 ? 1 / job_.heads.cap : 0;
    for (std::int64_t key = 0; key < count; ++key, scores += kQueries, slopes += kQueries) {
#pragma omp simd
      for (std::int64_t query = 0; query < kQueries; ++query) {
        const float weight = small_exp(scores[query] - log_totals[query]);
        const float share = (weight > 0 ? scores[query] : 0) * per_cap;
        slopes[query] = weight * (slopes[query] - dots[query]) * (1 - (share * share));
        scores[query] = weight;
      }
    }
  }

  TiledAttention job_;
  const QueryTile* tile_;
  std::int64_t key_head_;
  std::int64_t size_;
  std::int64_t keys_;
};

template <typename Use>
void with_tile_work(const TiledAttention& job, const QueryTile& tile, std::int64_t key_head, const Use& use) {
  with_number(job.precision, [&]<typename Number>(Number) {
    vectorised([&]<int kLanes>(Lanes<kLanes>) { use(TileWork<Number, kLanes>(job, tile, key_head)); },
               job.lanes);
  });
}

}  // namespace

void attend_tile(const TiledAttention& job, const QueryTile& tile, std::int64_t key_head) {
  with_tile_work(job, tile, key_head, [](const auto& work) { work.forward(); });
}

void attend_tile_backward(const TiledAttention& job, const QueryTile& tile, std::int64_t key_head,
                          const AttentionGradients& gradients) {
  with_tile_work(job, tile, key_head, [&](const auto& work) { work.backward(gradients); });
}

}  // namespace querist::neural
