// Values are the reference scorers'. tests/end_to_end/test_parity.py compares BLEU and ROUGE in bulk.
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "metrics/answers/overlap.hpp"
#include "metrics/answers/tatqa.hpp"
#include "metrics/ranking/ndcg.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/rouge.hpp"

namespace querist {

using Catch::Approx;

TEST_CASE("BLEU's tokenizers keep sacreBLEU's quirks") {
  CHECK(bleu_tokens("It's 3-4, &lt;1,000.5&gt;.", BleuTokenizer::k13a).strings() ==
        Strings{"It's", "3", "-", "4", ",", "<", "1,000.5", ">", "."});
  CHECK(bleu_tokens("it's 3-4 in 2019.", BleuTokenizer::kIntl).strings() ==
        Strings{"it", "'", "s", "3-4", "in", "2019."});
  CHECK(bleu_tokens("a€b 你好かな", BleuTokenizer::kZh).strings() ==
        Strings{"a", "€", "b", "你", "好", "かな"});
  CHECK(bleu_tokens("é b", BleuTokenizer::kChar).strings() == Strings{"é", "b"});
}

TEST_CASE("A short perfect answer has corpus BLEU 0 and sentence BLEU 100") {
  const auto statistics = bleu_statistics("a b c", Strings{"a b c"});
  CHECK(bleu(statistics) == 0);
  CHECK(bleu(statistics, {.effective_order = true}) == Approx(100));
}

TEST_CASE("ROUGE loses other scripts unless told to keep them") {
  for (const std::string text : {"Привет мир", "今日は晴れ", "สวัสดี", "नमस्ते दुनिया"}) {
    CHECK(rouge_drops_letters(text));
    CHECK(rouge(Rouge::kL, text, Strings{text}) == 0);
    CHECK(rouge(Rouge::kL, text, Strings{text}, {.unicode = true}) == 1);
  }
  CHECK(rouge(Rouge::k1, "今日は雨", Strings{"今日は晴"}, {.unicode = true}) == Approx(0.75));
  CHECK(rouge(Rouge::k1, "CAFE\u0301", Strings{"café"}, {.unicode = true}) == 1);
  CHECK(rouge_tokens("dying skies generously", {.stem = true}).strings() == Strings{"die", "sky", "gener"});
  CHECK(rouge(Rouge::kLsum, "c d\na b", Strings{"a b\nc d"}) == 1);
  CHECK_FALSE(rouge_drops_letters("“plain” — text"));
}

TEST_CASE("Each benchmark normalises answers its own way") {
  CHECK(exact_match("The U.S.A.", Strings{"usa"}) == 1);
  CHECK(exact_match("U.S.A.", Strings{"usa"}, Normalizer::kTriviaQa) == 0);
  CHECK(exact_match("rock-and-roll", Strings{"rock and roll"}, Normalizer::kTriviaQa) == 1);
  CHECK(exact_match("cafe\u0301", Strings{"café"}) == 0);
  CHECK(exact_match("cafe\u0301", Strings{"café"}, Normalizer::kNq) == 1);
  CHECK(exact_match("cafe", Strings{"café"}, Normalizer::kNq) == 0);
  CHECK(token_f1("", Strings{"the"}) == 1);
  CHECK(token_f1("", Strings{"the"}, Normalizer::kTriviaQa) == 0);
}

TEST_CASE("CoQA leaves one reference out, and AmbigQA matches greedily") {
  CHECK(coqa_f1("red", Strings{"red", "blue", "red car"}) == Approx((2 + (2.0 / 3)) / 3));
  CHECK(f1_answer(Strings{"x", "y"}, std::vector<Strings>{{"x", "y"}, {"x"}}) == 0.5);
  CHECK(f1_answer(Strings{"x", "x"}, std::vector<Strings>{{"x"}}) == Approx(2.0 / 3));
}

TEST_CASE("The PACIFIC scorer reads numbers as the official one does") {
  const auto em = [](const tatqa::Answer& prediction, const tatqa::Answer& gold) {
    return tatqa::score(prediction, gold, true).em;
  };
  CHECK(em({{"(134)"}}, {{"-134"}}) == 1);
  CHECK(em({{"(1,234)"}}, {{"1234"}}) == 1);
  CHECK(em({{"-5.2%"}}, {{"5.2"}, "percent"}) == 0);
  CHECK(em({{"0.2342"}}, {{"23.42"}, "percent"}) == 1);
  CHECK(em({{"23.42%"}}, {{"23.42"}, "percent"}) == 1);
  CHECK(em({{"23.42"}}, {{"23.42"}, "percent"}) == 0);
  CHECK(em({{"1500"}, "thousand"}, {{"1.5"}, "million"}) == 1);
  CHECK(em({{"1.5 million"}, "million"}, {{"1.5"}, "million"}) == 0);
  CHECK(em({{"12345678901234567890.5"}, "million"}, {{"12345678901234567890"}, "million"}) == 0);
  CHECK(em({{"0.0"}}, {{"-0.001"}}) == 0);
  CHECK(em({{"١٢"}}, {{"12"}}) == 1);
  CHECK(tatqa::score({{"in 2019"}}, {{"2019"}}, false).f1 == 0);
  CHECK(tatqa::compare_strings(".5", "inf").em == 1);
  // An F1 of 0.125 rounds to even.
  CHECK(tatqa::compare_strings("x", "x b c d e f g h i j k l m n o").f1 == 0.12);
}

TEST_CASE("NDCG discounts by rank and caps the ideal at the depth") {
  CHECK(ndcg({false, true, true}, 2, 10) == Approx((0.6309297535714575 + 0.5) / 1.6309297535714575));
  CHECK(ndcg({true, true}, 50, 2) == 1);
  CHECK(ndcg({}, 3, 10) == 0);
}

}  // namespace querist
