#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>

#include "tests/kernels/buffer.hpp"

namespace querist::neural {
namespace {

/// Goes through a vocabulary tile by tile, and holds the running state against the softmax so far.
class Folding {
 public:
  Folding(const Rows& rows, std::int64_t vocabulary, double spread)
      : rows_(rows),
        all_({Precision::kFloat, rows.count}, vocabulary, spread, 1),
        tokens_({Precision::kFloat, rows.count, rows.skipped}, 2, 0, 0),
        picked_(rows.in_fp32(), 1),
        most_(rows.in_fp32(), 1),
        total_(rows.in_fp32(), 1, 0, 0) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      // The last token, the first, and some between.
      token(row) = row == 0 ? vocabulary - 1 : (row - 1) * 4099 % vocabulary;
      most_.set(row, 0, std::numeric_limits<float>::lowest());
    }
  }

  void add_tile(std::int64_t first, std::int64_t width, bool learns) {
    Buffer logits(rows_.in_fp32(), width);
    for (std::int64_t at = 0; at < rows_.count * width; ++at) {
      logits.set(0, at, all_.at(at / width, first + (at % width)));
    }
    const Buffer weights = rows_.precision == Precision::kFloat ? logits : Buffer(rows_, width);
    const Buffer sums(rows_.in_fp32(), kHidden, 1, 2);
    const Buffer earlier_sums({Precision::kFloat, rows_.count}, kHidden, 1, 2);
    rows_.compute(FoldTileJob{rows_.precision, rows_.all(), width, first, kScale, &token(-rows_.skipped),
                              logits.floats(), picked_.floats(), most_.floats(), total_.floats(),
                              learns ? weights.data() : nullptr, learns ? sums.floats() : nullptr, kHidden});

    const std::int64_t end = first + width;
    most_.check([&](auto row, auto) { return most_before(row, end); }, 0);
    const auto weight = [&](std::int64_t row, std::int64_t at) {
      return at == token(row) ? 0 : std::exp(logit(row, at) - most_.at(row));
    };
    total_.check(
        [&](auto row, auto) {
          double total = 0;
          for (std::int64_t at = 0; at < end; ++at) {
            total += weight(row, at);
          }
          return total;
        },
        // A sum's error grows with the root of its length.
        16 * kRounding * std::sqrt(end) * std::max(1.0, total_.at(0)));
    if (learns) {
      weights.check([&](auto row, auto at) { return weight(row, first + at); }, 4 * kRounding);
      sums.check(
          [&](auto row, auto at) {
            return earlier_sums.at(row, at) * std::exp(most_before(row, first) - most_.at(row));
          },
          16 * kRounding);
    }
  }

  void check_picked() const {
    picked_.check([&](auto row, auto) { return logit(row, token(row)); }, 0);
  }

 private:
  /// A power of two, so that scaling rounds nothing.
  static constexpr float kScale = 2;
  static constexpr std::int64_t kHidden = 301;

  [[nodiscard]] std::int64_t& token(std::int64_t row) const {
    return static_cast<std::int64_t*>(tokens_.data())[rows_.skipped + row];
  }
  [[nodiscard]] double logit(std::int64_t row, std::int64_t at) const { return kScale * all_.at(row, at); }
  [[nodiscard]] double most_before(std::int64_t row, std::int64_t end) const {
    double most = std::numeric_limits<float>::lowest();
    for (std::int64_t at = 0; at < end; ++at) {
      most = at == token(row) ? most : std::max(most, logit(row, at));
    }
    return most;
  }

  Rows rows_;
  Buffer all_;
  Buffer tokens_;
  Buffer picked_;
  Buffer most_;
  Buffer total_;
};

TEST_CASE("tiles are folded into the softmax of float64", "[kernels]") {
  struct Case {
    std::int64_t vocabulary;
    std::int64_t tile;
    double spread;
    bool learns = true;
  };
  for (const Case& one : std::vector<Case>{{1, 1, 1},
                                           {3, 1, 1},
                                           {61, 24, 3},
                                           {2500, 1031, 2},
                                           {2500, 1200, 2, false},
                                           {8229, 8192, 2},
                                           {700, 256, 1e4},
                                           {700, 256, 1e30}}) {
    for (const Rows& rows : awkward_rows(one.tile)) {
      if (!rows.is_on_processor || rows.precision == Precision::kFloat) {
        CAPTURE(one.vocabulary, one.tile, one.spread);
        Folding folding(rows, one.vocabulary, one.spread);
        for (std::int64_t first = 0; first < one.vocabulary; first += one.tile) {
          folding.add_tile(first, std::min(one.tile, one.vocabulary - first), one.learns);
        }
        folding.check_picked();
      }
    }
  }
}

}  // namespace
}  // namespace querist::neural
