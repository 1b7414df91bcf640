#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/core/errors.hpp"
#include "harness/core/options.hpp"

namespace querist {

/// How a suite, user, patience, judge or policy presents itself.
struct Listing {
  std::string name;
  std::string about;
  std::vector<OptionSpec> options;
};

/// The registered parts of one kind. An `Entry` has a `Listing listing`, and whatever builds the part.
template <typename Entry>
class Catalog {
 public:
  explicit Catalog(std::string kind) : kind_(std::move(kind)) {}

  void add(Entry entry) { entries_.push_back(std::move(entry)); }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// Throws an InputError that lists the valid names.
  [[nodiscard]] const Entry& find(std::string_view name) const {
    std::vector<std::string_view> names;
    names.reserve(entries_.size());
    for (const Entry& entry : entries_) {
      names.emplace_back(entry.listing.name);
    }
    return entries_[choose(kind_, name, names)];
  }

 private:
  std::string kind_;
  std::vector<Entry> entries_;
};

}  // namespace querist
