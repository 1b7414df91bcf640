// Registers a policy, and prints what each of the library's functions finds. Its argument is a checkpoint.
#include <iostream>
#include <querist/querist.hpp>

namespace {

querist::plugin::Move curious(const querist::plugin::Turn& turn) {
  if (turn.may_ask && turn.dialogue.empty()) {
    return querist::plugin::ask("What colors are there?");
  }
  return querist::plugin::answer(turn.dialogue.empty() ? turn.request : turn.dialogue.back().reply);
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  querist::Registry registry;
  registry.add_policy({curious, "curious"});
  const auto play = [&](const std::string& policy) {
    return querist::run(registry, {.suite = "docci", .split = "sample", .policy = policy, .out = policy});
  };
  const querist::RunReport mine = play("curious");
  std::cout.precision(17);
  std::cout << mine.score() << '\n';
  std::cout << querist::compare(registry, play("oracle").folder, mine.folder).verdict << '\n';
  querist::rescore(registry, mine.folder, {.out = "lexical", .judge = "lexical"});
  std::cout << querist::verify(registry, "lexical").front().is_consistent() << '\n';
  const querist::RunOptions checkpoint{.suite = "nq_open",
                                       .split = "sample",
                                       .policy = std::string("llm:") + argv[1],
                                       .out = "checkpoint",
                                       .limit = 2,
                                       .options = {{"policy.max_tokens", "4"}}};
  std::cout << querist::run(registry, checkpoint).episodes << '\n';
  play("absent");
} catch (const querist::InputError& error) {
  std::cout << error.what() << '\n';
}
