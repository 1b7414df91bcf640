#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "harness/core/hash.hpp"
#include "harness/models/chat.hpp"
#include "study/flow.hpp"
#include "study/session_json.hpp"
#include "study/store.hpp"
#include "study/web/html.hpp"
#include "study/web/rate_limit.hpp"
#include "study/web/visitor.hpp"
#include "tests/support.hpp"

namespace querist::study {
namespace {

AssignmentRules drawn_rules(Random& random) {
  AssignmentRules rules{.is_between_people = random.below(3) == 0, .seed = random.below(1000)};
  for (std::size_t arms = 2 + random.below(3); arms > 0; --arms) {
    rules.arms.push_back(std::to_string(arms));
  }
  rules.rounds = rules.arms.size() * (1 + random.below(3));
  const std::size_t in_a_cluster = 1 + random.below(2);
  for (std::size_t tasks = in_a_cluster * (rules.rounds + random.below(20)); tasks > 0; --tasks) {
    rules.items.push_back(
        {.task = std::to_string(tasks), .cluster = std::to_string((tasks - 1) / in_a_cluster)});
  }
  return rules;
}

/// How far the most and the least used of the arms are apart, at any position.
int gap_between_arms(const AssignmentRules& rules, const std::vector<HeldPlace>& held) {
  int gap = 0;
  for (std::size_t position = 0; position < rules.rounds; ++position) {
    std::vector<int> counts;
    counts.reserve(rules.arms.size());
    for (const std::string& arm : rules.arms) {
      counts.push_back(static_cast<int>(std::ranges::count_if(
          held, [&](const HeldPlace& each) { return each.position == position && each.place.arm == arm; })));
    }
    gap = std::max(gap, std::ranges::max(counts) - std::ranges::min(counts));
  }
  return gap;
}

int gap_between_tasks(const AssignmentRules& rules, const std::vector<HeldPlace>& held) {
  std::vector<int> counts;
  for (const Item& item : rules.items) {
    for (const std::string& arm : rules.arms) {
      counts.push_back(static_cast<int>(std::ranges::count_if(held, [&](const HeldPlace& each) {
        return each.place.task == item.task && each.place.arm == arm;
      })));
    }
  }
  return std::ranges::max(counts) - std::ranges::min(counts);
}

void play_assistant(Round& round, Random& random, Time now) {
  if (round.was_stopped || random.below(4) == 0) {
    round.finished_at = now;
  } else {
    round.turns.push_back({.question = "Which?"});
  }
}

}  // namespace

TEST_CASE("Places stay balanced though people drop out, and nobody meets a cluster twice") {
  const int seed = GENERATE(range(0, 40));
  CAPTURE(seed);
  Random random(std::to_string(seed));
  const AssignmentRules rules = drawn_rules(random);
  std::vector<HeldPlace> held;
  for (std::size_t arrival = 0; arrival < 60; ++arrival) {
    const std::vector<Place> places = assign(rules, held, arrival);
    std::set<std::string> clusters;
    std::map<std::string, std::size_t> arms;
    const bool drops_out = random.below(4) == 0;
    for (const Place& place : places) {
      REQUIRE(std::ranges::count(held, place, &HeldPlace::place) == 0);
      held.insert(held.end(), drops_out ? 0 : 1, {.position = clusters.size(), .place = place});
      clusters.insert(place.cluster);
      ++arms[place.arm];
    }
    REQUIRE(clusters.size() == rules.rounds);
    REQUIRE(std::ranges::all_of(arms, [&](const auto& arm) {
      return arm.second == (rules.is_between_people ? rules.rounds : rules.rounds / rules.arms.size());
    }));
    REQUIRE(gap_between_arms(rules, held) <= (rules.arms.size() == 2 ? 1 : 2));
  }
  CHECK(gap_between_tasks(rules, held) <= 3);
}

TEST_CASE("Forms that come twice or late, in any order, lose no text and double none") {
  const int seed = GENERATE(range(0, 40));
  CAPTURE(seed);
  Random random(std::to_string(seed));
  const StudyFile file;
  Session session{.phase = Phase::kInstructions};
  std::vector<Submission> sent;
  Strings taken;
  for (int time = 0; time < 90 && session.phase != Phase::kFinished; ++time) {
    const Screen screen = screen_of(session);
    Submission form{.step = session.accepted.size(),
                    .text = screen == Screen::kQuestion ? std::to_string(time) : ""};
    if (!sent.empty() && random.below(3) == 0) {
      form = sent[random.below(sent.size())];
      form.text += random.below(2) == 0 || form.text.empty() ? "" : " again";
    } else if (screen == Screen::kWaiting) {
      play_assistant(session.rounds[session.current_round()], random, time);
      continue;
    } else if (screen == Screen::kQuestion && random.below(5) == 0) {
      form.action = Submission::Action::kStop;
    }
    if (submit(session, form, file, time, [] { return std::vector<Round>(3); }) == Receipt::kAccepted) {
      taken.insert(taken.end(), form.text.empty() ? 0 : 1, form.text);
    }
    sent.push_back(form);
  }
  Strings replies;
  for (const Round& round : session.rounds) {
    std::ranges::transform(round.dialogue(), std::back_inserter(replies), &Exchange::reply);
    CHECK(parse_round(Json::parse({.text = round_json(round)})) == round);
  }
  CHECK(replies == taken);
  for (const Submission& form : sent) {
    CHECK(std::ranges::count(replies, form.text) + std::ranges::count(session.late_texts, form.text) ==
          (form.text.empty() ? 0 : 1));
  }
}

TEST_CASE("A change to a session that fails leaves nothing behind, and a picture needs its participant") {
  const test::Scratch scratch;
  const Store store(scratch.path());
  const Session session{.participant = "p1", .screening = {"Yes"}, .late_texts = {std::string("a\0'b", 4)}};
  store.add(session);
  CHECK_THROWS_AS(store.update("p1",
                               [&](Session& changed) {
                                 changed.rounds.resize(1 + store.next_arrival());
                                 throw Outage("failed");
                               }),
                  Outage);
  CHECK((store.find("p1") == session && store.next_arrival() == 0));
  const std::string bytes("\x89\0\xFF", 3);
  store.add_picture(PictureName::of_answer("p1", 0), bytes);
  CHECK(store.picture(PictureName::of_answer("p1", 0)) == bytes);
  store.erase("p1");
  store.add_picture(PictureName::of_answer("p1", 0), bytes);
  CHECK_FALSE(store.picture(PictureName::of_answer("p1", 0)));
}

TEST_CASE("A rate limit allows a whole burst, and then one more for each interval") {
  RateLimit limit(3, 60);
  const auto allowed = [&](const std::string& key, Time time) {
    int count = 0;
    while (limit.allows(key, 1.7e9 + time)) {
      ++count;
    }
    return count;
  };
  CHECK(std::vector{allowed("a", 0), allowed("b", 0), allowed("a", 20), allowed("a", 1000)} ==
        std::vector{3, 3, 1, 3});
}

TEST_CASE("Only a proxy may say who a request comes from") {
  const WebRequest request{.headers = {{"x-forwarded-for", "192.0.2.1, 192.0.2.2"}}, .peer = "192.0.2.9"};
  CHECK(address_of(request, {}) == "192.0.2.9");
  CHECK(address_of(request, {"192.0.2.9"}) == "192.0.2.2");
}

TEST_CASE("A researcher's text has paragraphs, headings and lists, and no markup of its own") {
  CHECK(prose_html("One\n  <b>\n\n# Head\n- a\nmore\n- b &\n\nEnd\n- c") ==
        "<p>One &lt;b&gt;</p>\n<h2>Head</h2>\n<ul><li>a more</li><li>b &amp;</li></ul>\n<p>End</p>\n"
        "<ul><li>c</li></ul>\n");
}

TEST_CASE("Base64 decodes the examples of RFC 4648, and refuses other text") {
  CHECK((from_base64("") == "" && from_base64("Zg==") == "f" && from_base64("Zm8=") == "fo"));
  CHECK(from_base64("Zm9v\nYmFy\n") == "foobar");
  CHECK_FALSE((from_base64("Zg") || from_base64("data:image/png;base64,Zm9v")));
}

TEST_CASE(
    "Reasoning tokens are unknown, and not 0, where a model reasoned and its server does not count them") {
  const auto sampled = [](const std::string& content, const std::string& usage) {
    return models::parse_chat_reply(R"({"choices": [{"message": {"content": ")" + content +
                                    R"("}}], "usage": {"prompt_tokens": 5, "completion_tokens": 9)" + usage +
                                    "}}")
        ->sampled;
  };
  CHECK(sampled("a", "") == SampledTokens{.total = 9, .reasoning = 0});
  CHECK(sampled("<think>one two three four five six</think>a", "") == SampledTokens{.total = 9});
  CHECK(sampled("a", R"(, "completion_tokens_details": {"reasoning_tokens": 7})") == SampledTokens{9, 7});
  CHECK(sampled("a", R"(, "total_tokens": 20)") == SampledTokens{15, 6});
}

}  // namespace querist::study
