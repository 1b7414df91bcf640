#pragma once

#include <optional>

#include "harness/models/provider.hpp"

namespace querist::models {

/// A folder or hf:ORG/NAME, which querist-neural runs.
std::optional<Provider> checkpoint_provider(const ProviderRequest& request);

/// NAME@URL, behind a server that speaks OpenAI's protocol.
std::optional<Provider> served_provider(const ProviderRequest& request);

}  // namespace querist::models
