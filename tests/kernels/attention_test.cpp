#include "policies/neural/kernels/processor/attention.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/kernels/buffer.hpp"

namespace querist::neural {
namespace {

/// Random queries and a cache, with sequences that branch off each other and lie scattered in it. Slots on no
/// path hold NaN.
class AttentionCase {
 public:
  AttentionCase(const Rows& kind, Heads own_heads, std::size_t own_window,
                const std::vector<std::pair<std::size_t, std::size_t>>& lengths_and_rows)
      : heads(own_heads), window(own_window), query_rows(kind), memory_rows(kind) {
    std::vector<Slot> unused(
        std::accumulate(lengths_and_rows.begin(), lengths_and_rows.end(), std::size_t{3},
                        [](std::size_t sum, const auto& run) { return sum + run.first; }));
    std::iota(unused.begin(), unused.end(), 0);
    std::ranges::shuffle(unused, std::mt19937(unused.size()));
    memory_rows.count = std::ssize(unused);
    for (const auto& [length, rows] : lengths_and_rows) {
      std::vector<Slot> path = paths_.empty() ? std::vector<Slot>{} : paths_.back();
      path.resize(std::min(path.size(), (length - rows) / 2));
      for (; path.size() < length; unused.pop_back()) {
        path.push_back(unused.back() + kind.skipped);
      }
      runs.push_back({.path = paths_.emplace_back(std::move(path)), .rows = rows});
      for (std::size_t later = rows; later-- > 0;) {
        const std::span<const Slot> before = runs.back().path.first(length - later);
        seen.push_back(window > 0 && window < before.size() ? before.last(window) : before);
      }
    }
    query_rows = {kind.precision, std::ssize(seen), 0, kind.is_misaligned};
    queries = Buffer(query_rows, query_width(), 1, 1);
    memory = Buffer(memory_rows, memory_width(), 1, 2);
    for (const Slot slot : unused) {
      for (std::int64_t at = 0; at < memory_width(); ++at) {
        memory.set(slot, at, NAN);
      }
    }
  }

  [[nodiscard]] std::int64_t query_width() const { return heads.key_heads * heads.group * heads.size; }
  [[nodiscard]] std::int64_t memory_width() const { return 2 * heads.key_heads * heads.size; }

  /// Attention as the textbook has it, in float64: every number of the output in turn.
  [[nodiscard]] std::vector<double> exact() const {
    std::vector<double> out;
    for (std::int64_t row = 0; row < query_rows.count; ++row) {
      for (std::int64_t head = 0; head < heads.key_heads * heads.group; ++head) {
        std::vector<double> sums(static_cast<std::size_t>(heads.size));
        double total = 0;
        for (const Slot far_slot : seen[static_cast<std::size_t>(row)]) {
          const Slot slot = far_slot - memory_rows.skipped;
          const std::int64_t key = head / heads.group * heads.size;
          double score = 0;
          for (std::int64_t at = 0; at < heads.size; ++at) {
            score += heads.scale * queries.at(row, (head * heads.size) + at) * memory.at(slot, key + at);
          }
          const double weight = std::exp(heads.cap > 0 ? heads.cap * std::tanh(score / heads.cap) : score);
          total += weight;
          for (std::int64_t at = key + (memory_width() / 2); double& sum : sums) {
            sum += weight * memory.at(slot, at++);
          }
        }
        std::ranges::transform(sums, std::back_inserter(out), [&](double sum) { return sum / total; });
      }
    }
    return out;
  }

  void check(const Buffer& out) const {
    out.check([&, wanted = exact()](
                  auto row, auto at) { return wanted[static_cast<std::size_t>((row * query_width()) + at)]; },
              256 * kRounding * std::max(1.0F, heads.scale * 8));
  }

  Heads heads;
  std::size_t window;
  Rows query_rows;
  Rows memory_rows;
  std::vector<Run> runs;
  /// For each row, the slots that it attends to.
  std::vector<std::span<const Slot>> seen;
  Buffer queries{{}, 1};
  Buffer memory{{}, 1};

 private:
  std::vector<std::vector<Slot>> paths_;
};

std::vector<Heads> awkward_heads() {
  return {{1, 1, 1, 1, 0},      {3, 3, 64, 0.125F, 0}, {2, 7, 128, 0.09F, 0},
          {1, 18, 10, 0.3F, 2}, {2, 2, 24, 4, 0},      {1, 2, 256, 0.06F, 50}};
}

void check_decoding_kernel(const AttentionCase& own) {
  std::vector<std::int32_t> slots;
  std::vector<std::int32_t> starts{0};
  std::int64_t parts = 0;
  for (const std::span<const Slot> path : own.seen) {
    slots.insert(slots.end(), path.begin(), path.end());
    starts.push_back(static_cast<std::int32_t>(slots.size()));
    parts = std::max(parts, 1 + ((std::ssize(path) - 1) / AttendJob::kPartKeys));
  }
  const Buffer partials(own.query_rows.in_fp32(),
                        own.heads.key_heads * own.heads.group * parts * (own.heads.size + 2));
  const Buffer out(own.query_rows, own.query_width());
  launch(AttendJob{own.query_rows.precision, own.query_rows.count, own.heads, own.queries.data(),
                   own.memory.data(), slots.data(), starts.data(), parts, partials.floats(), out.data()},
         nullptr);
  own.check(out);
}

TEST_CASE("the decoding kernel's attention is that of float64, wherever the keys lie", "[kernels]") {
  for (const Precision precision : {Precision::kFloat, Precision::kBfloat16}) {
    for (const Heads& heads : awkward_heads()) {
      check_decoding_kernel({{precision}, heads, 0, {{1, 1}, {13, 1}}});
    }
    check_decoding_kernel({{precision}, {2, 4, 16, 0.25F, 0}, 0, {{256, 1}, {3, 1}, {257, 1}, {600, 1}}});
    check_decoding_kernel({{precision, 1, 0, true}, {1, 5, 16, 0.25F, 3}, 0, {{270, 1}}});
    // The cache has more than 2^32 numbers.
    check_decoding_kernel({{precision, 1, std::int64_t{1} << 26U}, {2, 1, 16, 0.25F, 0}, 0, {{9, 1}}});
  }
}

/// What the processor's forward pass leaves.
struct Attended {
  Attended(const AttentionCase& own, std::span<const Run> runs, int lanes)
      : out(own.query_rows, own.query_width()),
        log_totals(own.query_rows.in_fp32(), own.heads.key_heads * own.heads.group),
        job{own.query_rows.precision, own.heads, own.queries.data(), own.memory.data(), out.data(),
            log_totals.floats(),      lanes},
        tiles(tile_queries(runs, own.heads.group, own.window)) {
    for_each_tile([&](const QueryTile& tile, std::int64_t head) { attend_tile(job, tile, head); });
  }

  void for_each_tile(const std::function<void(const QueryTile&, std::int64_t)>& visit) const {
    for (const QueryTile& tile : tiles) {
      for (std::int64_t head = 0; head < job.heads.key_heads; ++head) {
        visit(tile, head);
      }
    }
  }

  Buffer out;
  Buffer log_totals;
  TiledAttention job;
  std::vector<QueryTile> tiles;
};

TEST_CASE("the processor's attention is that of float64, with every width of vector", "[kernels]") {
  for (const Precision precision : {Precision::kFloat, Precision::kBfloat16}) {
    for (const Heads& heads : awkward_heads()) {
      const AttentionCase own({precision}, heads, heads.cap > 0 ? 9 : 0,
                              {{7, 7}, {40, 3}, {1, 1}, {70, 1}, {66, 1}});
      for (int lanes = 4; lanes <= widest_lanes(); lanes *= 2) {
        own.check(Attended(own, own.runs, lanes).out);
      }
    }
  }
}

TEST_CASE("a row's attention has the same bits alone as in a batch", "[kernels]") {
  const AttentionCase own({}, {2, 3, 20, 0.2F, 0}, 0, {{50, 4}, {90, 1}, {45, 1}, {80, 2}});
  const Attended together(own, own.runs, widest_lanes());
  for (std::int64_t row = 0; row < own.query_rows.count; ++row) {
    AttentionCase moved = own;
    moved.queries = Buffer(own.query_rows, own.query_width());
    std::copy_n(own.queries.floats() + (row * own.query_width()), own.query_width(), moved.queries.floats());
    const Run run{.path = own.seen[static_cast<std::size_t>(row)], .rows = 1};
    const Attended alone(moved, {&run, 1}, widest_lanes());
    CHECK(std::equal(alone.out.floats(), alone.out.floats() + own.query_width(),
                     together.out.floats() + (row * own.query_width())));
  }
}

TEST_CASE("the gradient of the processor's attention is that of central differences", "[kernels]") {
  for (const Heads& heads : {Heads{2, 3, 5, 0.5F, 0}, Heads{1, 2, 18, 0.4F, 1.5F}}) {
    AttentionCase own({}, heads, heads.cap > 0 ? 4 : 0, {{3, 3}, {35, 3}, {9, 1}});
    const Buffer by_out(own.query_rows, own.query_width(), 1, 3);
    const auto slope_by = [&](Buffer& input, std::int64_t row, std::int64_t at) {
      const double value = input.at(row, at);
      std::array<double, 2> ends{};
      std::array<double, 2> losses{};
      for (std::size_t side = 0; side < 2; ++side) {
        input.set(row, at, value + (side == 0 ? -1e-3 : 1e-3));
        ends.at(side) = input.at(row, at);
        const std::vector<double> out = own.exact();
        losses.at(side) = std::inner_product(out.begin(), out.end(), by_out.floats(), 0.0);
      }
      input.set(row, at, value);
      return (losses[1] - losses[0]) / (ends[1] - ends[0]);
    };
    const Attended attended(own, own.runs, widest_lanes());
    const Buffer by_queries(own.query_rows, own.query_width());
    const Buffer by_memory(own.memory_rows, own.memory_width(), 0, 0);
    attended.for_each_tile([&](const QueryTile& tile, std::int64_t head) {
      attend_tile_backward(attended.job, tile, head, {by_out.data(), by_queries.data(), by_memory.floats()});
    });
    // Each difference computes the whole output, so only every seventh number is tried.
    const auto check = [&](const Buffer& gradient, Buffer& input) {
      gradient.check(
          [&](auto row, auto at) {
            if (std::isnan(input.at(row, at))) {
              return 0.0;
            }
            return (row + at) % 7 == 0 ? slope_by(input, row, at) : gradient.at(row, at);
          },
          1e-5);
    };
    check(by_queries, own.queries);
    check(by_memory, own.memory);
  }
}

}  // namespace
}  // namespace querist::neural
