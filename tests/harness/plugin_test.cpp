#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <querist/plugin.hpp>

#include "harness/io/json.hpp"
#include "harness/plugin/named_files.hpp"
#include "harness/plugin/protocol.hpp"
#include "tests/support.hpp"

namespace querist {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("Any text reaches a C++ policy and comes back unchanged") {
  const std::string odd = std::string("é 🙂 \"q\" \\u0041 \n\r\t\b\f\x1F\x7F{}[],") + '\0';
  const View view{.seed = 2147483647,
                  .prompt = {.context = odd, .history = {{"h", odd}}, .request = "r"},
                  .dialogue = {{"q", odd}},
                  .may_ask = true};
  const auto echo = [](const plugin::Turn& turn) {
    return plugin::Move{
        turn.may_ask && !turn.must_ask,
        turn.context + turn.history.at(0).answer + turn.dialogue.at(0).reply + std::to_string(turn.seed)};
  };
  const std::string message = plugins::turn_message(17, view, plugins::kUnknownField);
  CHECK(Json::parse({.text = message})["context"].text() == odd);
  const plugins::Response response =
      plugins::parse_response(plugin::respond({echo, "echo"}, message)).value();
  CHECK(response.id == 17);
  CHECK(response.move({}).kind == Move::Kind::kAsk);
  CHECK(response.move({}).text == odd + odd + odd + "2147483647");
}

TEST_CASE("What a C++ policy throws keeps its name") {
  const auto reply = [](plugin::Move (*act)(const plugin::Turn&)) {
    return plugins::parse_response(plugin::respond({act, "thrower"}, plugins::turn_message(1, {})))
        .value()
        .move({});
  };
  CHECK_THROWS_AS(reply([](const plugin::Turn&) -> plugin::Move { throw plugin::Outage("down"); }), Outage);
  CHECK_THROWS_AS(reply([](const plugin::Turn&) -> plugin::Move { throw std::logic_error("bug"); }),
                  PolicyError);
}

TEST_CASE("A line is a reply, a stray print, or a malformed reply") {
  CHECK(plugins::parse_response(R"({"id": 1, "ask": null, "answer": "", "usage": {}, "meta": 1})")
            .value()
            .kind == plugins::Response::Kind::kAnswer);
  for (const char* stray : {"loading", "42", "[1]", R"({"loss": 0.5})", "{'id': 1}",
                            R"({"type": "turn", "id": 1, "request": "x"})"}) {
    CHECK_FALSE(plugins::parse_response(stray).has_value());
  }
  for (const char* malformed : {R"({"id": 1})", R"({"answer": "x"})", R"({"id": "1", "answer": "x"})",
                                R"({"id": 1, "answer": 7})", R"({"id": 1, "ask": "a", "answer": "b"})",
                                R"({"id": 1, "answer": "cut)", "{'id': 1, 'answer': 'x'}"}) {
    CHECK_THROWS_AS(plugins::parse_response(malformed), plugins::Fault);
  }
}

TEST_CASE("A command's identity covers the files that it names, but not those that it writes") {
  test::Scratch scratch;
  for (const char* name : {"a b.py", "weights.bin", "module.py", "out.log"}) {
    scratch.write(name, "abc");
  }
  const std::string checksums = plugins::checksums_of_named_files(
      "cd " + scratch.path().string() +
      " && python 'a b.py' --model=weights.bin absent | python -m module 2>out.log");
  // The SHA-256 of "abc", from FIPS 180-2.
  CHECK_THAT(
      checksums,
      ContainsSubstring("a b.py sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad") &&
          ContainsSubstring("weights.bin") && ContainsSubstring("module.py") &&
          !ContainsSubstring("out.log"));
}

}  // namespace querist
