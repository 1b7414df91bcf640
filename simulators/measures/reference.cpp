#include "simulators/measures/reference.hpp"

#include "harness/models/likelihood.hpp"
#include "harness/models/model_options.hpp"
#include "harness/models/prompt_file.hpp"
#include "harness/models/reference_text.hpp"

namespace querist {
namespace {

Reference make_reference(const Setup& setup) {
  const auto model =
      std::make_shared<models::Model>("reference", setup.argument, setup.options, setup.models);
  const models::PromptFile prompt("reference", setup.options.text("prompt"));
  setup.identify(model->identity() + " prompt " + prompt.checksum());
  return {.check = [model] { models::check_likelihoods(*model); },
          .log_likelihood =
              [model, prompt, averages = setup.options.text("per") == "token"](const View& view,
                                                                               const std::string& answer) {
                const models::Likelihood found = models::log_likelihood(
                    *model, text_before_answer(prompt, model->with_plain_questions(view)), " " + answer);
                return found.log_probability / static_cast<double>(averages ? found.tokens : 1);
              }};
}

}  // namespace

SimulatorEntry<Reference> llm_reference() {
  std::vector<OptionSpec> options = models::server_options();
  options.push_back(models::prompt_option());
  options.push_back({.name = "per",
                     .fallback = "answer",
                     .about = "token divides by the gold answer's length",
                     .choices = {"answer", "token"}});
  return {.listing = {.name = "llm",
                      .about = "A model that scores a given text",
                      .options = options,
                      .argument = "MODEL"},
          .revision = "1",
          .make = make_reference};
}

}  // namespace querist
