#include "policies/neural/text/tokenizer.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "metrics/text/unicode.hpp"
#include "policies/neural/unsupported.hpp"

namespace querist::neural {
namespace {

/// The marker that `escape_special_tokens` puts inside a special token: two code points that Unicode keeps
/// for a program's own use.
constexpr std::string_view kDefusing = "\uFDD0\uFDEF";
constexpr Token kMostTokens = Token{1} << 22U;
constexpr Token kGone = kMostTokens;

Token pair_key(Token left, Token right) { return (left * (kMostTokens + 1)) + right; }

/// The file writes a printable byte as that letter, and the other 68 as the letters from U+0100 on.
std::string bytes_spelt(const std::string& spelling) {
  std::string bytes;
  for (char32_t letter : decode(spelling)) {
    if (letter >= 0x100) {
      letter -= 0x100;
      letter += letter > ' ' ? 0x7F - 0x21 : 0;
      letter = letter == 0xA1 ? 0xAD : letter;
    }
    bytes += static_cast<char>(letter);
  }
  return bytes;
}

}  // namespace

Tokenizer::Tokenizer(const Document& file) {
  const Json root = Json::parse(file);
  const Json model = root["model"];
  split_ = read_splitter(root);
  if (model["type"].text() != "BPE") {
    refuse(model, "the tokenizer model " + model["type"].text());
  }
  for (const char* key : {"dropout", "continuing_subword_prefix", "end_of_word_suffix"}) {
    if (is_set(model, key) && model[key].dump() != R"("")") {
      refuse(model, key);
    }
  }
  prefers_whole_words_ = is_set(model, "ignore_merges");
  for (const auto& [spelling, id] : model["vocab"].members()) {
    const std::string bytes = bytes_spelt(spelling);
    by_bytes_[bytes] = enter(id, {.bytes = bytes});
  }
  read_merges(model["merges"]);
  for (const Json& added : root["added_tokens"].items()) {
    const std::string text = added["content"].text();
    if (text.empty() || is_set(added, "lstrip") || is_set(added, "rstrip") || is_set(added, "single_word")) {
      refuse(added, "an added token with lstrip, rstrip or single_word");
    }
    Tokens& rivals = added_.at(static_cast<unsigned char>(text.front()));
    rivals.push_back(enter(added["id"], {.bytes = text, .is_special = is_set(added, "special")}));
    std::ranges::stable_sort(rivals, std::greater{}, [&](Token token) { return bytes_of(token).size(); });
  }
  if (const std::optional<Json> processor = root.find("post_processor")) {
    read_start(*processor);
  }
}

Token Tokenizer::enter(const Json& id, Spelling spelling) {
  const Token token = id.integer();
  if (token < 0 || token >= kMostTokens) {
    id.fail("the id is out of range");
  }
  spellings_.resize(static_cast<std::size_t>(std::max(size(), token + 1)));
  spellings_[static_cast<std::size_t>(token)] = std::move(spelling);
  return token;
}

void Tokenizer::read_merges(const Json& merges) {
  std::size_t rank = 0;
  for (const Json& merge : merges.items()) {
    Strings parts = merge.is_text() ? split(merge.text(), " ") : merge.texts();
    std::ranges::transform(parts, parts.begin(), bytes_spelt);
    parts.push_back(join(parts, ""));
    if (parts.size() != 3 ||
        !std::ranges::all_of(parts, [&](const std::string& part) { return by_bytes_.contains(part); })) {
      merge.fail("expected two tokens of the vocabulary that make a third");
    }
    merges_[pair_key(by_bytes_.at(parts[0]), by_bytes_.at(parts[1]))] = {.rank = rank++,
                                                                         .result = by_bytes_.at(parts[2])};
  }
}

void Tokenizer::read_start(const Json& processor) {
  if (processor["type"].text() == "Sequence") {
    for (const Json& step : processor["processors"].items()) {
      read_start(step);
    }
  } else if (processor["type"].text() == "TemplateProcessing") {
    for (const Json& piece : processor["single"].items()) {
      if (!piece.has("SpecialToken")) {
        break;
      }
      std::ranges::copy(encode(piece["SpecialToken"]["id"].text()), std::back_inserter(start_));
    }
  }
}

Tokens Tokenizer::encode(std::string_view text) const {
  Tokens tokens;
  std::size_t done = 0;
  for (std::size_t at = 0; at < text.size(); at = std::max(at + 1, done)) {
    const Tokens& rivals = added_.at(static_cast<unsigned char>(text[at]));
    const auto added = std::ranges::find_if(
        rivals, [&](Token token) { return text.substr(at).starts_with(bytes_of(token)); });
    if (added != rivals.end()) {
      add_plain(text.substr(done, at - done), tokens);
      tokens.push_back(*added);
      done = at + bytes_of(*added).size();
    }
  }
  add_plain(text.substr(done), tokens);
  return tokens;
}

Tokens Tokenizer::encode_from_start(std::string_view text) const {
  Tokens tokens = encode(escape_special_tokens(std::string(text)));
  tokens.insert(tokens.begin(), start_.begin(), start_.end());
  return tokens;
}

void Tokenizer::add_plain(std::string_view text, Tokens& tokens) const {
  for (const std::string& word : split_(replace_all(text, kDefusing, ""))) {
    add_word(word, tokens);
  }
}

// The earliest merge goes first, at its leftmost place. A heap keeps that quick for a word of any length.
void Tokenizer::add_word(const std::string& word, Tokens& tokens) const {
  if (const auto whole = by_bytes_.find(word); prefers_whole_words_ && whole != by_bytes_.end()) {
    tokens.push_back(whole->second);
    return;
  }
  Tokens parts{kGone};
  for (const char byte : word) {
    // Some vocabularies lack a few bytes, which are then dropped.
    if (const auto found = by_bytes_.find({byte}); found != by_bytes_.end()) {
      parts.push_back(found->second);
    }
  }
  parts.push_back(kGone);
  std::vector<std::size_t> next(parts.size());
  std::vector<std::size_t> previous(parts.size());
  std::iota(next.begin(), next.end(), 1);
  std::iota(previous.begin() + 1, previous.end(), 0);

  using Candidate = std::pair<std::size_t, std::size_t>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto merge_at = [&](std::size_t at) { return merges_.find(pair_key(parts[at], parts[next[at]])); };
  const auto propose = [&](std::size_t at) {
    if (const auto merge = merge_at(at); merge != merges_.end()) {
      candidates.emplace(merge->second.rank, at);
    }
  };
  for (std::size_t at = 1; at + 1 < parts.size(); ++at) {
    propose(at);
  }
  while (!candidates.empty()) {
    const auto [rank, at] = candidates.top();
    candidates.pop();
    if (const auto merge = merge_at(at); merge != merges_.end() && merge->second.rank == rank) {
      parts[at] = merge->second.result;
      parts[next[at]] = kGone;
      next[at] = next[next[at]];
      previous[next[at]] = at;
      propose(previous[at]);
      propose(at);
    }
  }
  std::ranges::remove_copy(parts, std::back_inserter(tokens), kGone);
}

std::string Tokenizer::escape_special_tokens(std::string text) const {
  for (const Tokens& rivals : added_) {
    for (const Token token : rivals) {
      const Spelling& added = spellings_[static_cast<std::size_t>(token)];
      if (added.is_special && contains(text, added.bytes)) {
        const std::size_t first_letter = querist::encode(querist::decode(added.bytes).substr(0, 1)).size();
        text = replace_all(text, added.bytes, std::string(added.bytes).insert(first_letter, kDefusing));
      }
    }
  }
  return text;
}

std::string Tokenizer::decode(std::span<const Token> tokens) const {
  std::string bytes;
  for (const Token token : tokens) {
    if (token < size() && !spellings_[static_cast<std::size_t>(token)].is_special) {
      bytes += bytes_of(token);
    }
  }
  return querist::encode(querist::decode(bytes));
}

std::string_view Tokenizer::bytes_of(Token token) const {
  return token < size() ? std::string_view(spellings_[static_cast<std::size_t>(token)].bytes) : "";
}

std::optional<Token> Tokenizer::find_added(std::string_view text) const {
  const Tokens& rivals = added_.at(text.empty() ? 0 : static_cast<unsigned char>(text.front()));
  const auto found = std::ranges::find(rivals, text, [&](Token token) { return bytes_of(token); });
  return found == rivals.end() ? std::nullopt : std::optional(*found);
}

}  // namespace querist::neural
