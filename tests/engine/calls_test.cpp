#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "harness/models/model.hpp"
#include "harness/models/model_options.hpp"
#include "tests/support.hpp"

namespace querist::models {

TEST_CASE("A session keeps the first reply to a request, and a replay inherits it and calls nobody") {
  const test::Scratch scratch;
  {
    CallSession live({.folder = scratch.path()}, test::ignore_warning);
    CHECK(live.keep("user:1", "{}", "first") == "first");
    CHECK(live.keep("user:1", "{}", "second") == "first");
    live.keep("judge:1", "{}", "verdict");
    CHECK_NOTHROW(live.permit_call("user"));
  }
  CallSession replay({.mode = CallMode::kReplay, .inherits = {scratch.path()}, .except_roles = {"judge"}},
                     test::ignore_warning);
  CHECK((replay.find("user:1") == "first" && !replay.find("judge:1") && replay.shared_cache() == nullptr));
  CHECK_THROWS_AS(replay.permit_call("user"), Outage);

  CallSession unkept({.mode = CallMode::kUnkept}, test::ignore_warning);
  unkept.keep("user:1", "{}", "first");
  CHECK_FALSE(unkept.find("user:1"));
}

TEST_CASE("A budget counts what earlier attempts spent, and stops at a cost that is unknown") {
  const test::Scratch scratch;
  const auto session = [&](double limit) {
    return CallSession({.folder = scratch.path(), .budget = make_budget(limit)}, test::ignore_warning);
  };
  session(1).add_usage("user", {.tokens = Tokens{.input = 10, .output = 2}, .cost = 0.75});
  CHECK_THROWS_AS(session(0.75).permit_call("user"), Interrupted);
  CallSession again = session(1);
  CHECK_NOTHROW(again.permit_call("user"));
  CHECK(again.usage().at("user").tokens->input == 10);
  again.add_usage("user", {});
  CHECK_THROWS_AS(again.permit_call("user"), InputError);
  CHECK_FALSE(again.usage().at("user").cost);
}

TEST_CASE("A price is for a million tokens, and only a free model's cost is known without a count") {
  CHECK(price_of("user", "2", "10")->cost_of(Tokens{.input = 500'000, .output = 100'000}) == 2);
  CHECK((!price_of("user", "2", "10")->cost_of(std::nullopt) &&
         price_of("user", "0", "0")->cost_of(std::nullopt) == 0));
  CHECK_FALSE(price_of("user", "", ""));
  CHECK_THROWS_AS(price_of("user", "2", ""), InputError);
  CHECK_THROWS_AS(price_of("user", "-1", "1"), InputError);
}

TEST_CASE("A provider is chosen by the model's name, and shapes its requests") {
  const auto pool = std::make_shared<ModelPool>(test::ignore_warning);
  const Options options("user", model_options("9"), {});
  const auto fields = [&](const std::string& model) {
    return Model("user", model, options, pool).chat_fields({.seed = 7});
  };
  CHECK(fields("m@http://127.0.0.1:1/v1").dump() ==
        R"({"messages":[],"temperature":0.0,"top_p":1.0,"max_tokens":9,"seed":7})");
  CHECK(fields("m@https://api.openai.com/v1").contains("max_completion_tokens"));
  CHECK_FALSE(fields("m@https://api.openai.com.example/v1").contains("max_completion_tokens"));
  CHECK_FALSE(fields("m@https://generativelanguage.googleapis.com/v1beta/openai").contains("seed"));
  CHECK_THROWS_WITH(fields("ftp://m"), Catch::Matchers::ContainsSubstring("NAME@URL"));
}

TEST_CASE("No model is called before its session is open, and a pool without models leaves no file") {
  const test::Scratch scratch;
  const auto pool = std::make_shared<ModelPool>(test::ignore_warning);
  Model model("user", "m@http://127.0.0.1:1/v1", Options("user", model_options("9"), {}), pool);
  CHECK_THROWS_AS(model.chat({.messages = {{"user", "Hello."}}}), std::logic_error);
  CHECK_THROWS_AS(pool->open_session({.budget = make_budget(1)}), InputError);
  ModelPool(test::ignore_warning).open_session({.folder = scratch.path()});
  CHECK(std::filesystem::is_empty(scratch.path()));
}

}  // namespace querist::models
