#include "policies/neural/training/actor.hpp"

#include <fmt/format.h>

#include "harness/models/providers/endpoint.hpp"
#include "harness/models/reasoning.hpp"
#include "policies/neural/training/lockstep.hpp"

namespace querist::neural {
namespace {

Sequence continued(Tokens prompt, const Tokens& reply) {
  const std::size_t first = prompt.size();
  prompt.insert(prompt.end(), reply.begin(), reply.end());
  return {.tokens = std::move(prompt), .first = first};
}

}  // namespace

Actor::Actor(const LanguageModel& model, const Options& options)
    : model_(&model),
      format_(model.checkpoint, model.tokenizer),
      prompting_(options),
      thinking_(options.text("thinking") == "default" ? std::nullopt
                                                      : std::optional(options.text("thinking") == "on")),
      max_tokens_(options.count("max_tokens")) {
  if (max_tokens_ == 0) {
    throw InputError("policy.max_tokens must be above 0");
  }
}

std::vector<Played> Actor::play(std::size_t count, const Manner& manner,
                                const std::function<Episode(std::size_t, const Policy&)>& episode) const {
  std::vector<Played> played(count);
  Sampler sampler(model_->decoder, model_->adapter, format_.stops());
  in_lockstep(sampler, count, [&](std::size_t at, const Complete& complete) {
    std::vector<Call>& calls = played[at].calls;
    std::vector<bool>& truncations = played[at].truncations;
    played[at].episode = episode(at, [&](const View& view) {
      return prompting_.act(view, [&](const models::ChatRequest& chat) -> models::ChatReply {
        Sampling request{.prompt = format_.prompt(chat.messages, thinking_),
                         .max_tokens = max_tokens_,
                         .temperature = manner.temperature,
                         .top_p = manner.top_p};
        model_->check_fits(request.prompt.size() + 1);
        Completion reply{.truncated = true};
        for (std::size_t attempt = 0; attempt <= manner.resamples && reply.truncated; ++attempt) {
          request.seed = seed_for(request.prompt,
                                  manner.key ? fmt::format("{} {} {}", *manner.key, at, truncations.size())
                                             : std::to_string(chat.seed));
          reply = complete(request);
          truncations.push_back(reply.truncated);
        }
        calls.push_back({.sequence = continued(request.prompt, reply.tokens), .turn = view.dialogue.size()});
        return {.text = models::without_reasoning(format_.text_of(request.prompt, reply.tokens)),
                .truncated = reply.truncated};
      });
    });
  });
  return played;
}

std::vector<Sequence> Actor::imitate(const Demonstration& shown) const {
  std::vector<Sequence> sequences;
  for (const Lesson& lesson : prompting_.lessons(shown.view, shown.move)) {
    const Tokens prompt = format_.prompt(lesson.messages, thinking_);
    sequences.push_back(continued(prompt, format_.reply(prompt, lesson.reply)));
    try {
      model_->check_fits(sequences.back().tokens.size());
    } catch (const models::Rejected& rejected) {
      throw InputError(fmt::format("the teacher's move on the request {}: {}",
                                   quote(shown.view.prompt.request), rejected.what()));
    }
  }
  return sequences;
}

}  // namespace querist::neural
