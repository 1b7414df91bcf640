// A policy to start from: it asks stock questions, and answers with what it was told.
#include <querist/plugin.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace {

namespace plugin = querist::plugin;

std::vector<std::string_view> questions_for(std::string_view suite) {
  if (suite == "docci") {
    return {"What colors are there?", "What is in the background?", "What is the lighting?"};
  }
  if (suite == "movielens") {
    return {"Which genre do you like?", "Which decade?", "What is your favorite movie?"};
  }
  return {"Which year do you mean?"};
}

plugin::Move act(const plugin::Turn& turn) {
  const std::vector<std::string_view> questions = questions_for(turn.suite);
  const std::size_t asked = turn.dialogue.size();
  if (turn.must_ask || (turn.may_ask && asked < questions.size())) {
    return plugin::ask(std::string(questions[asked % questions.size()]));
  }
  std::string replies;
  for (const plugin::Exchange& exchange : turn.dialogue) {
    replies += (replies.empty() ? "" : "\n") + exchange.reply;
  }
  return plugin::answer(replies);
}

}  // namespace

QUERIST_POLICY(act, "curious")
