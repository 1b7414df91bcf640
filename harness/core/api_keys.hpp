#pragma once

#include <string>
#include <string_view>
#include <vector>

// A run's settings are stored and printed, so no API key may stand in them. A key is the value of an
// environment variable with a name such as MY_API_KEY or HF_TOKEN, a word with a vendor's prefix such as
// "sk-", or the word after a flag such as --api-key.
namespace querist {

/// Returns a setting's value in the form that may be stored. In a plugin's command, a key is replaced by the
/// variable that holds it, which the shell expands when the plugin starts. Any other key throws an InputError
/// that does not repeat it.
std::string without_keys(const std::string& flag, const std::string& value);

/// Replaces each key in a command that is already stored: by the variable that holds it, or else by "[key]".
std::string with_keys_hidden(const std::string& command);

/// Replaces by "[key]", in a plugin's output, every key that the plugin may know.
class KeyScrubber {
 public:
  explicit KeyScrubber(const std::string& command);

  [[nodiscard]] std::string operator()(std::string_view text) const;

 private:
  std::vector<std::string> keys_;
};

}  // namespace querist
