#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace querist {

/// An option that `--set PART.NAME=VALUE` can change.
struct OptionSpec {
  enum class Type : std::uint8_t { kChoice, kCount, kAmount, kText };

  std::string name;
  Type type = Type::kChoice;
  std::string fallback;
  std::string about;
  std::vector<std::string> choices;
  /// It changes scores but no dialogue, so `rescore` may change it.
  bool scoring_only = false;
  /// It says how a part is run, and not what it does, so it is in no signature and may change on resuming.
  bool operational = false;
};

using OptionValues = std::map<std::string, std::string>;

/// The PART of a key "PART.OPTION".
inline std::string_view part_of_option(std::string_view key) { return key.substr(0, key.find('.')); }

/// Removes one part's options from those that are keyed by "PART.OPTION".
inline void drop_options(OptionValues& options, std::string_view part) {
  std::erase_if(options, [&](const auto& option) { return part_of_option(option.first) == part; });
}

/// One part's options: checked, completed with defaults, and spelt one way so that they hash alike.
class Options {
 public:
  Options() = default;
  /// Takes from `given` the keys that start with "`part`.".
  Options(std::string_view part, std::span<const OptionSpec> specs, const OptionValues& given);

  [[nodiscard]] const std::string& text(const std::string& name) const { return values_.at(name); }
  [[nodiscard]] std::size_t count(const std::string& name) const;
  [[nodiscard]] double amount(const std::string& name) const;
  [[nodiscard]] const OptionValues& values() const { return values_; }

 private:
  OptionValues values_;
};

}  // namespace querist
