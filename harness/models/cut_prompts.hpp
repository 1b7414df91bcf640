#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

// Some servers cut a prompt down to their context, and still reply as if all were well. The only sign of that
// is their count of its tokens.
namespace querist::models {

/// No tokenizer packs several words into one token. A count below any real context is no evidence, though:
/// some servers make theirs up.
bool has_more_words_than_tokens(const std::string& prompt, double tokens);

/// One model's prompts. Safe from many threads.
class CutPromptCheck {
 public:
  /// Sends the prompt again behind this text, and gives the server's count. Unset where the server refuses it
  /// as too long, or does not count.
  using Recount = std::function<std::optional<double>(const std::string& prefix)>;

  /// A low count proves nothing alone, since some servers leave out the tokens that their prefix cache held.
  /// So a doubtful prompt is counted twice more, behind new first words that no cache holds, and once with
  /// padding too. It was cut if the padding adds nothing.
  bool was_cut(const std::string& prompt, double tokens, const Recount& recount);

 private:
  std::mutex mutex_;
  /// The most bytes, and the most tokens, of any prompt that was shown to be read whole.
  std::size_t longest_whole_ = 0;
  double most_whole_tokens_ = 0;
  /// The count of the last prompt that was shown to be cut.
  std::optional<double> cut_at_;
};

}  // namespace querist::models
