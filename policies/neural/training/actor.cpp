#include "policies/neural/training/actor.hpp"

#include <fmt/format.h>

#include "harness/models/providers/endpoint.hpp"
#include "harness/models/reasoning.hpp"

namespace querist::neural {

Actor::Actor(const LanguageModel& model, const Options& options, Schedule schedule)
    : model_(&model), prompter_(model.checkpoint, model.tokenizer, options), schedule_(std::move(schedule)) {}

models::ChatReply Actor::reply_to(const models::ChatRequest& chat, const Manner& manner,
                                  const Turn& turn) const {
  Sampling request{.prompt = prompter_.format.prompt(chat.messages, prompter_.thinking),
                   .max_tokens = prompter_.max_tokens,
                   .temperature = manner.temperature,
                   .top_p = manner.top_p};
  model_->check_fits(request.prompt.size() + 1);
  Played& played = *turn.played;
  Completion reply{.truncated = true};
  for (std::size_t attempt = 0; attempt <= manner.resamples && reply.truncated; ++attempt) {
    request.seed = seed_for(request.prompt, manner.key ? fmt::format("{} {} {}", *manner.key, turn.episode,
                                                                     played.truncations.size())
                                                       : std::to_string(chat.seed));
    reply = turn.link->complete(request);
    played.truncations.push_back(reply.truncated);
    played.preemptions += reply.preemptions;
  }
  played.calls.push_back({.sequence = continued(request.prompt, reply.tokens), .turn = turn.number});
  played.calls.back().sequence.drawn = std::move(reply.log_probabilities);
  return {.text = models::without_reasoning(prompter_.format.text_of(request.prompt, reply.tokens)),
          .truncated = reply.truncated};
}

std::vector<Played> Actor::play(std::size_t count, const Manner& manner,
                                const std::function<Episode(std::size_t, const Policy&)>& episode) const {
  const Share share = share_of(schedule_.team, count, manner.group);
  std::vector<Played> played(share.count);
  Sampler sampler(model_->decoder, model_->adapter, prompter_.format.stops(), schedule_.cache_tokens);
  play_together(sampler, share.count, schedule_.pace, [&](std::size_t at, const SamplerLink& link) {
    played[at].episode = episode(share.first + at, [&](const View& view) {
      const Turn turn{
          .episode = share.first + at, .number = view.dialogue.size(), .link = &link, .played = &played[at]};
      Move move = prompter_.prompting.act(
          view, [&](const models::ChatRequest& chat) { return reply_to(chat, manner, turn); });
      if (move.kind == Move::Kind::kAnswer) {
        link.leave();
      }
      return move;
    });
  });
  return join_shares(schedule_.team, std::move(played));
}

std::vector<Sequence> Actor::imitate(
    std::size_t count, const std::function<std::vector<Demonstration>(std::size_t)>& demonstrate) const {
  const Share share = share_of(schedule_.team, count);
  std::vector<Sequence> sequences;
  for (std::size_t at = share.first; at < share.first + share.count; ++at) {
    for (const Demonstration& shown : demonstrate(at)) {
      try {
        for (Sequence& sequence : prompter_.lessons(shown)) {
          model_->check_fits(sequence.tokens.size());
          sequences.push_back(std::move(sequence));
        }
      } catch (const models::Rejected& rejected) {
        throw InputError(fmt::format("the teacher's move on the request {}: {}",
                                     quote(shown.view.prompt.request), rejected.what()));
      }
    }
  }
  return join_shares(schedule_.team, std::move(sequences));
}

}  // namespace querist::neural
