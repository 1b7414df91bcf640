#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/core/errors.hpp"
#include "harness/core/options.hpp"
#include "harness/core/spec.hpp"

// A catalog holds the choices for one role, or the suites. Each entry describes itself for `querist list`,
// and builds its part from a Setup.
namespace querist {

/// The options that a plugin declares for itself have keys that start so.
constexpr std::string_view kOwnOptionPrefix = "policy.option.";

/// How a suite, user, patience, judge or policy presents itself.
struct Listing {
  std::string name;
  std::string about;
  std::vector<OptionSpec> options;
  /// What its SPEC needs after a colon, such as "FILE"; empty where it takes nothing.
  std::string argument;
  /// It is a plugin, which says only once it has started what further options it has.
  bool has_own_options = false;

  /// Its options, with any of a plugin's own that are given.
  [[nodiscard]] std::vector<OptionSpec> options_with(const OptionValues& given) const {
    std::vector<OptionSpec> all = options;
    for (const auto& [key, value] : given) {
      if (has_own_options && key.starts_with(kOwnOptionPrefix)) {
        all.push_back({.name = key.substr(key.find('.') + 1), .type = OptionSpec::Type::kText});
      }
    }
    return all;
  }

  [[nodiscard]] std::string spelling() const { return argument.empty() ? name : name + ":" + argument; }
};

namespace models {
class ModelPool;
}

/// What a user, judge or policy is built from.
struct Setup {
  /// What follows the colon in its SPEC.
  std::string argument;
  Options options;
  /// Connects the part to its model, if it has one.
  std::shared_ptr<models::ModelPool> models;
  /// The suite's requests are about a table or story, which a user may read.
  bool offers_context = false;
  /// Some of the suite's tasks hide facts that have labels, as IN3's do.
  bool has_labelled_facts = false;
  /// Takes whatever else its behaviour depends on, such as a model's name and its prompt.
  std::function<void(const std::string&)> identify = [](const std::string&) {};
};

/// The registered parts of one kind. An `Entry` has a `Listing listing`, and whatever builds the part.
template <typename Entry>
class Catalog {
 public:
  explicit Catalog(std::string kind) : kind_(std::move(kind)) {}

  void add(Entry entry) { entries_.push_back(std::move(entry)); }

  /// What its entries are, such as "suite". For a role, it is the name in kRoles.
  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// Takes NAME or NAME:ARGUMENT. Throws an InputError that lists the valid names.
  [[nodiscard]] const Entry& find(const Spec& spec) const {
    std::vector<std::string_view> names;
    names.reserve(entries_.size());
    for (const Entry& entry : entries_) {
      names.emplace_back(entry.listing.name);
    }
    const Entry& entry = entries_[choose(kind_, spec.name(), names)];
    const Listing& listing = entry.listing;
    if (listing.argument.empty() ? spec.text() != listing.name : spec.argument().empty()) {
      throw InputError("the " + kind_ + " " + quote(spec.text()) + " is written " + listing.spelling());
    }
    return entry;
  }

 private:
  std::string kind_;
  std::vector<Entry> entries_;
};

}  // namespace querist
