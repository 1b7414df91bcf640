#include "policies/neural/training/own_reference.hpp"

#include <algorithm>
#include <numeric>

#include "harness/models/providers/endpoint.hpp"
#include "harness/models/reference_text.hpp"

namespace querist::neural {

void with_own_reference(const LanguageModel& model, const Adapter& adapter, const Scoring& scoring,
                        const std::function<void(const Reference&)>& work) {
  const models::PromptFile prompt("reference", "");
  std::map<std::pair<std::string, std::string>, double> likelihoods;
  const Reference reference{.log_likelihood = [&](const View& view, const std::string& answer) {
    return likelihoods[{text_before_answer(prompt, view), " " + answer}];
  }};
  work(reference);

  std::vector<Sequence> sequences;
  for (const auto& [text, likelihood] : likelihoods) {
    const Tokens before = model.tokenizer.encode_from_start(text.first);
    Tokens whole = model.tokenizer.encode_from_start(text.first + text.second);
    try {
      model.check_fits(whole.size());
    } catch (const models::Rejected& rejected) {
      throw InputError(std::string("for information gain, ") + rejected.what());
    }
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(whole, before).in1 - whole.begin());
    sequences.push_back({.tokens = std::move(whole), .first = std::max<std::size_t>(shared, 1)});
  }
  const TokenValues values = log_probabilities(model.decoder, adapter, sequences, scoring);
  auto own = values.begin();
  for (auto& [text, likelihood] : likelihoods) {
    likelihood = std::accumulate(own->begin(), own->end(), 0.0);
    ++own;
  }
  work(reference);
}

}  // namespace querist::neural
