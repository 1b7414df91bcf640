#include "harness/models/model_pool.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "harness/models/providers/providers.hpp"

namespace querist::models {

Provider ModelPool::connect(const std::string& role, const std::string& model, const Options& options) {
  const ProviderRequest request{.role = role,
                                .model = model,
                                .options = options,
                                .connections = connections_,
                                .checkpoints = *checkpoints_,
                                .warn = warn_};
  for (const ProviderFactory factory : {checkpoint_provider, served_provider}) {
    if (const std::optional<Provider> provider = factory(request)) {
      return providers_.emplace_back(*provider);
    }
  }
  throw InputError("a served model is written NAME@URL, as in qwen@http://127.0.0.1:8000/v1");
}

void ModelPool::check_prices() const {
  for (const auto& [role, model] : roles_) {
    if (!model.is_priced) {
      throw InputError(fmt::format(
          "--max-cost needs {0}.input_price and {0}.output_price; give 0 for a free model", role));
    }
  }
}

Adaptations ModelPool::adaptations() {
  Adaptations found;
  for (const auto& [role, model] : roles_) {
    if (std::set<std::string> changes = session().adaptations(role, model.identity); !changes.empty()) {
      found[role] = std::move(changes);
    }
  }
  return found;
}

void ModelPool::start() const {
  for (const Provider& provider : providers_) {
    provider.start();
  }
}

void ModelPool::try_again() const {
  for (const Provider& provider : providers_) {
    provider.try_again();
  }
}

CallSession& ModelPool::open_session(const CallPlan& plan) {
  if (plan.budget) {
    check_prices();
  }
  return session_.emplace(empty() ? CallPlan{.mode = CallMode::kUnkept} : plan, warn_);
}

CallSession& ModelPool::session() {
  if (!session_) {
    throw std::logic_error("a model was called before its session was opened");
  }
  return *session_;
}

}  // namespace querist::models
