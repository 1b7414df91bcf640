#pragma once

#include <string>
#include <string_view>
#include <vector>

// A run's settings are stored and printed, so no API key may stand in them. A key is the value of an
// environment variable with a name such as MY_API_KEY or HF_TOKEN, a word with a vendor's prefix such as
// "sk-", or the word after a flag such as --api-key.
namespace querist {

/// A setting as it may be stored. In a plugin's command, a key gives way to its variable, which the shell
/// expands when the plugin starts. Any other key throws an InputError that does not repeat it.
std::string without_keys(const std::string& flag, const std::string& value);

/// The same for a command that is stored already, where a key without a variable becomes "[key]".
std::string with_keys_hidden(const std::string& command);

/// Takes the keys that a plugin may know out of what it prints.
class KeyScrubber {
 public:
  explicit KeyScrubber(const std::string& command);

  [[nodiscard]] std::string operator()(std::string_view text) const;

 private:
  std::vector<std::string> keys_;
};

}  // namespace querist
