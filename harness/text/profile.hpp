#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// A profile as text: a line of "Key: value" for each entry.
namespace querist {

struct ProfileEntry {
  std::string key;
  /// Empty where it is not known.
  std::string value;

  bool operator==(const ProfileEntry&) const = default;
};

using Profile = std::vector<ProfileEntry>;

std::string render_profile(const Profile& profile);

/// Reads back what `render_profile` wrote.
Profile parse_template(std::string_view text);

/// Fills the blank entries of `profile` from free text. It tolerates case, bullets, JSON and several entries
/// on a line. Where a key has several values, the first stands.
Profile fill_profile(Profile profile, std::string_view text);

/// A value for each key.
using Guesses = std::map<std::string, std::string>;

/// Empty for a key without one.
inline std::string guess(const Guesses& guesses, const std::string& key) {
  return guesses.contains(key) ? guesses.at(key) : "";
}

/// Each key's commonest value; of several, the first in alphabetical order.
Guesses commonest_values(const std::vector<Profile>& profiles);

/// Equal for two spellings of one value.
std::string comparable_value(std::string_view value);

}  // namespace querist
