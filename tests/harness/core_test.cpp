#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/core/random.hpp"
#include "harness/episode/selection.hpp"
#include "harness/io/csv.hpp"
#include "harness/io/json.hpp"
#include "harness/text/profile.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("Random gives the stream of Python's random.Random") {
  const auto check = [](const std::string& key, double first, std::size_t below, std::size_t pick,
                        double later) {
    Random random(key);
    CHECK(random.uniform() == first);
    CHECK(random.below(1000) == below);
    CHECK(random.weighted(std::vector{0.1, 0.5, 0.05, 0.9}) == pick);
    for (int skipped = 0; skipped < 1000; ++skipped) {
      random.uniform();
    }
    CHECK(random.uniform() == later);
  };
  check("42:test_01272.k10", 0.7797891966814283, 342, 3, 0.152818822371538);
  check("", 0.9602256525641875, 609, 1, 0.6959787373399112);
  check(encode(std::u32string(3000, U'é')), 0.6552861430205862, 153, 1, 0.3606975074297031);
}

TEST_CASE("A limit is stratified, nested, and not the first tasks") {
  std::vector<Task> tasks(200);
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    tasks[at] = {.id = std::to_string(at), .ambiguous = at >= 160};
  }
  const auto sample = sample_tasks(tasks, 20, 42);
  CHECK(std::ranges::count_if(sample, [](std::size_t at) { return at >= 160; }) == 4);
  CHECK(std::ranges::includes(sample_tasks(tasks, 50, 42), sample));
  CHECK(sample != sample_tasks(tasks, 20, 43));
  CHECK(sample_tasks(tasks, 999, 42).size() == 200);
}

TEST_CASE("JSON errors name the file, the place and the cause") {
  const auto read = [](const std::string& text) {
    Json::for_each_record({.name = "f.json", .text = text},
                          [](const Json& record) { std::ignore = record["a"].texts(); });
  };
  CHECK_THROWS_WITH(read("[{\"a\": []},\n {\"a\": ["),
                    ContainsSubstring("f.json: line 2, column 9") && ContainsSubstring("truncated"));
  CHECK_THROWS_WITH(read("{\"a\": []}\n\n{\"a\": [\"x\", 1]}"),
                    "f.json: line 3: at .a[1]: expected a string, found number");
  CHECK_THROWS_WITH(read("[{\"b\": 1}]"), "f.json: at [0]: the field \"a\" is missing");
  CHECK_THROWS_WITH(make_document("f", "ok\nbad \xE9"), ContainsSubstring("f: line 2: not valid UTF-8"));
  CHECK(make_document("f", std::string("\xFF\xFE\xE9\0", 4)).text == "é");
}

TEST_CASE("CSV is read by its header, and written so that text stays text") {
  constexpr std::array<std::string_view, 2> kColumns{"b", "a"};
  std::vector<Strings> rows;
  const auto read = [&](const std::string& text) {
    for_each_csv_row({.name = "f.csv", .text = text}, kColumns,
                     [&](const Row& row) { rows.push_back(row.fields); });
  };
  read("a,b\r\n\"x,\"\"y\"\"\nz\",2\r\n\r\n3,4");
  CHECK(rows == std::vector<Strings>{{"2", "x,\"y\"\nz"}, {"4", "3"}});
  read("a;b\n1,5;2\n");
  CHECK(rows.back() == Strings{"2", "1,5"});
  CHECK_THROWS_WITH(read("a,b\n\"1\n1\",2\n3"),
                    "f.csv: line 4: expected 2 fields, found 1 (is the file truncated?)");
  CHECK_THROWS_WITH(read("a,b\n1,\"2"), ContainsSubstring("line 2: a quote is never closed"));
  CHECK(csv_line(Strings{"=1+1", "-0.5", "a,\"b\""}) == "'=1+1,-0.5,\"a,\"\"b\"\"\"\n");
}

TEST_CASE("Words know their stems, sentences and bytes") {
  const std::string text = "Mr. Né isn't grey; two cost $1,496.5. \"Yes,\" he said.";
  Strings stems;
  for (const Word& word : words_of(text)) {
    stems.push_back(word.stem);
  }
  CHECK(stems == Strings{"mr", "né", "is", "not", "gray", "2", "cost", "1,496.5", "yes", "he", "said"});
  CHECK(sentences_of(text) == Strings{"Mr. Né isn't grey; two cost $1,496.5.", "\"Yes,\" he said."});
  CHECK(words_of("?! \xFF").empty());
}

TEST_CASE("A profile is read from lines, prose or JSON, and its first value stands") {
  const Profile blank = parse_template("Favorite genre:\nFavorite movie:\nRating style: harsh");
  const Profile expected{
      {"Favorite genre", "Sci-Fi"}, {"Favorite movie", "Alien: Dawn (1979)"}, {"Rating style", "harsh"}};
  for (
      const char* text :
      {"- **favourite genre**: Sci-Fi\n- Favorite movie: Alien: Dawn (1979)\nRating style: generous",
       R"j({"favorite_genre": "Sci-Fi", "favorite_movie": "Alien: Dawn (1979)"})j",
       R"j(Sure: {"Favorite genre": ["Sci-Fi"], "Favorite movie": "\u0041lien: Dawn (1979)", "notes": "x"})j",
       "{'Favorite genre': 'Sci-Fi', 'Favorite movie': 'Alien: Dawn (1979)'}",
       "Your favorite genre is clear.\n| Favorite genre | Sci-Fi |\n| Favorite movie | Alien: Dawn (1979) |",
       "Favorite genre is Sci-Fi. Favorite genre is Drama. Favorite movie: Alien: Dawn (1979)."}) {
    CHECK(fill_profile(blank, text) == expected);
  }
  for (const auto& [one, other] : {std::pair{"C++", "C#"}, {"A+", "A-"}, {"A+", "B+"}, {"-5", "5"}}) {
    CHECK(comparable_value(one) != comparable_value(other));
  }
  CHECK(comparable_value("sci fi") == comparable_value("Sci-Fi"));
  CHECK(comparable_value("Sci-Fi, Drama") != comparable_value("Sci-Fi"));
}

}  // namespace querist
