#include "harness/core/spec.hpp"

#include <array>
#include <utility>

namespace querist {
namespace {

Spec::Kind kind_of(std::string_view text) {
  using enum Spec::Kind;
  constexpr auto kPrefixes =
      std::to_array<std::pair<std::string_view, Spec::Kind>>({{"llm:", kModel},
                                                              {"exec:", kProgram},
                                                              {"native:", kLibrary},
                                                              {"function:", kFunction},
                                                              {"predictions:", kPredictions}});
  for (const auto& [prefix, kind] : kPrefixes) {
    if (text.starts_with(prefix)) {
      return kind;
    }
  }
  return text.empty() ? kNone : kBuiltIn;
}

}  // namespace

Spec::Spec(std::string text) : text_(std::move(text)), kind_(kind_of(text_)) {}

Spec Spec::of_model(const std::string& model) { return Spec(model).is_model() ? model : "llm:" + model; }

std::string Spec::argument() const {
  return name().size() < text_.size() ? text_.substr(name().size() + 1) : "";
}

std::string Spec::without_address() const {
  return is_model() ? text_.substr(0, text_.rfind("@http")) : text_;
}

}  // namespace querist
