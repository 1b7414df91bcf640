#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "policies/neural/jinja/values.hpp"

// A small Jinja interpreter, with which ChatFormat renders a checkpoint's chat template.
namespace querist::neural::jinja {

/// A parsed template, which renders itself from a JSON object of variables.
using Template = std::function<std::string(const Value& variables)>;

/// Parses the part of Jinja that chat templates use when there are no tools. A template is really run, and
/// not guessed at from its family, since an edited one would otherwise give other prompts than it does in
/// transformers. Both parsing and rendering throw TemplateError.
Template parse_template(std::string_view source);

}  // namespace querist::neural::jinja
