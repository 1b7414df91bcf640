#include "harness/encoders/encoders.hpp"

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <numbers>
#include <random>

#include "harness/core/hash.hpp"
#include "harness/core/memo.hpp"
#include "harness/encoders/elementary.hpp"
#include "harness/encoders/layers.hpp"
#include "harness/encoders/relative_positions.hpp"
#include "harness/encoders/unigram.hpp"
#include "harness/encoders/wordpiece.hpp"

namespace querist::encoders {
namespace {

/// The standard fixes this generator's numbers, but not those of its distributions.
Matrix random_matrix(std::size_t rows, std::size_t columns, std::uint32_t seed) {
  std::mt19937 generator(seed);
  Matrix matrix(rows, columns);
  for (float& number : std::span(matrix.write().data, rows * columns)) {
    number = (static_cast<float>(generator() >> 8U) * 0x1p-23F) - 1;
  }
  return matrix;
}

std::string hash_of_numbers(const Matrix& matrix) {
  return sha256(
      {reinterpret_cast<const char*>(matrix.read().data), matrix.rows() * matrix.row(0).size_bytes()});
}

Matrix random_product(void (*kernel)(const Product&), std::size_t rows, std::size_t depth, Epilogue finish,
                      std::size_t columns = 5 * kPanel) {
  const Matrix left = random_matrix(rows, depth, 1);
  const Matrix bias = random_matrix(1, columns, 2);
  PackedMatrix right(depth, columns);
  right.set_columns(0, random_matrix(columns - 3, depth, 3).read(), columns - 3);
  Matrix out = random_matrix(rows, columns, 4);
  kernel({.left = left.read(),
          .right = right.panels(),
          .out = out.write(),
          .rows = rows,
          .depth = depth,
          .columns = columns,
          .bias = rows % 2 == 0 ? bias.read().data : nullptr,
          .finish = finish});
  return out;
}

TEST_CASE("The portable and the vectorised products agree bit for bit") {
  const auto [kernel, can_run] =
      GENERATE(std::pair(&multiply_avx2, has_avx2_and_fma()), std::pair(&multiply_avx512, has_avx512()));
  if (!can_run) {
    SKIP("this processor lacks the kernel's instructions");
  }
  using Size = std::pair<std::size_t, std::size_t>;
  for (const auto& [rows, depth] : {Size{1, 1},
                                    {2, 7},
                                    {3, 32},
                                    {4, 33},
                                    {5, 64},
                                    {6, 2},
                                    {7, 384},
                                    {8, 3},
                                    {9, 3},
                                    {23, 3},
                                    {110, 5},
                                    {50, 1536}}) {
    for (const Epilogue finish : {Epilogue::kStore, Epilogue::kGelu, Epilogue::kAdd}) {
      CAPTURE(rows, depth, finish);
      CHECK(hash_of_numbers(random_product(multiply_portable, rows, depth, finish)) ==
            hash_of_numbers(random_product(kernel, rows, depth, finish)));
    }
  }
}

TEST_CASE("The portable product rounds once, where a sum of doubles would round twice") {
  // Each product is a hair less than half of the addend's last digit, and that digit is odd.
  using Case = std::array<float, 3>;
  for (const auto& [first, second, addend] : {Case{0x1.000002p-12F, 0x1.fffffcp-13F, 0x1.000002p0F},
                                              Case{0x1.000002p-75F, 0x1.fffffcp-76F, 0x1.00002p-130F}}) {
    REQUIRE(static_cast<float>((static_cast<double>(first) * second) + addend) != addend);
    PackedMatrix right(1, 1);
    right.set_columns(0, {&second, 1}, 1);
    const std::array<float, kPanel> bias{addend};
    std::array<float, kPanel> out{};
    multiply_portable({.left = {&first, 1},
                       .right = right.panels(),
                       .out = {out.data(), kPanel},
                       .rows = 1,
                       .depth = 1,
                       .columns = kPanel,
                       .bias = bias.data()});
    CHECK(out[0] == addend);
  }
}

TEST_CASE("A product, its GELU and its softmax have their recorded bits") {
  Matrix out = random_product(multiply, 8, 100, Epilogue::kGelu, 2 * kPanel);
  for (std::size_t row = 0; row < 4; ++row) {
    softmax(out.write()[row], 29, 0.25F);
  }
  CHECK(hash_of_numbers(out) == "d7e309e3212592cb04b67b570b1d6a4f84ae6c9ccd6929756f0cc5c7780e8f4b");
}

TEST_CASE("The encoders' exponential and GELU are as accurate as floats allow") {
  double exp2_error = 0;
  double gelu_error = 0;
  for (int step = -60'000; step <= 60'000; ++step) {
    const float x = static_cast<float>(step) / 997;
    Float4 power{x};
    Float4 gelu{x};
    apply_exp2(power);
    apply_gelu(gelu);
    const double exact_gelu = x * std::erfc(-x / std::numbers::sqrt2) / 2;
    exp2_error = std::max(exp2_error, std::abs((power[0] / std::exp2(double{x})) - 1));
    gelu_error = std::max(gelu_error, std::abs(gelu[0] - exact_gelu) / std::max(1.0, exact_gelu));
  }
  CHECK(exp2_error < 3e-7);
  CHECK(gelu_error < 3e-7);
}

TEST_CASE("Long distances share buckets by DeBERTa's formula") {
  for (std::size_t distance = 0; distance < kLongestSequence; ++distance) {
    const auto real = static_cast<double>(distance);
    const double shared = 128 + std::ceil(std::log(real / 128) / std::log(511.0 / 128) * 127);
    const std::size_t steps = distance <= 128 ? distance : static_cast<std::size_t>(shared);
    REQUIRE(distance_bucket(distance, 0) == 256 + steps);
    REQUIRE(distance_bucket(0, distance) == 256 - steps);
  }
}

TEST_CASE("A full memo forgets what was used longest ago") {
  Memo<int> memo(4);
  memo.remember("in use", -1);
  for (int number = 0; number < 10; ++number) {
    memo.remember(std::to_string(number), number);
    REQUIRE(memo.find("in use") == -1);
  }
  CHECK(memo.find("9") == 9);
  CHECK_FALSE(memo.find("5"));
}

TEST_CASE("The tokenizers take ill-formed bytes and special tokens as text") {
  const WordPiece wordpiece("[UNK]\n[CLS]\n[SEP]\ncat\n##s\n[\nsep\n]\n");
  CHECK(wordpiece.tokenize("C\xC3\xA1\xFFts [SEP] catz", 99) == Tokens{1, 3, 4, 5, 6, 7, 0, 2});
  CHECK(wordpiece.tokenize("cats cats", 5) == Tokens{1, 3, 4, 3, 2});
  const Unigram unigram(
      {{"[PAD]", 0}, {"[CLS]", 0}, {"[SEP]", 0}, {"[UNK]", 0}, {"\u2581", -1}, {"a", -2}, {"\u2581a", -2}});
  CHECK(unigram.tokenize("aa\xFF", "[SEP]", 99) == Tokens{1, 6, 5, 3, 2, 4, 3, 2});
  CHECK(unigram.tokenize("a a a a a", "aa", 8) == Tokens{1, 6, 6, 6, 2, 6, 5, 2});
}

TEST_CASE("An empty batch needs no model") {
  const Warn warn = [](const std::string& message) { FAIL(message); };
  CHECK(SentenceEncoder(warn).embed({}).empty());
  CHECK(EntailmentModel(warn).infer({}).empty());
  CHECK(similarity({0.5F, 0, 2}, {1, 3, 0.25F}) == 1);
}

}  // namespace
}  // namespace querist::encoders
