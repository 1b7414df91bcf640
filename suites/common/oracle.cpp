#include <algorithm>
#include <utility>

#include "suites/register.hpp"

namespace querist {
namespace {

/// Asks the gold question for each hidden detail, and answers from what the user has told it, so that a
/// cap or an impatient user lowers the ceiling too.
Move oracle_move(const Suite& suite, const Environment& environment) {
  const Intent& intent = environment.intent();
  const View& view = environment.view();
  const std::vector<std::size_t> told = elicited(intent, environment.episode().addressed);
  // If the budget covers every hidden detail, the oracle keeps the suite's order. Otherwise it asks for the
  // most important first.
  const bool has_time =
      std::cmp_greater_equal(environment.episode().budget.value_or(0), hidden_count(intent));
  std::optional<std::size_t> next;
  for (std::size_t at = 0; at < intent.details.size(); ++at) {
    const Detail& detail = intent.details[at];
    if (is_untold(intent, at, told) &&
        (!next || (!has_time && detail.importance > intent.details[*next].importance))) {
      next = at;
    }
  }
  if (view.may_ask && next) {
    return Move::ask(intent.details[*next].question);
  }
  if (view.must_ask) {
    return Move::ask("Is there anything else?");
  }
  return Move::answer(suite.best_answer(environment.task(), intent, told));
}

}  // namespace

PlayerEntry oracle_player() {
  return {.listing = {.name = "oracle", .about = "Sees the intent, and asks the same user ideal questions"},
          .make = [](const PlayerRequest& request) {
            return Player{
                .act = [&suite = request.world.suite](
                           const Environment& environment) { return oracle_move(suite, environment); },
                .identity = "oracle@1",
                .privileged = true};
          }};
}

}  // namespace querist
