#include "study/web/visitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::study {
namespace {

constexpr std::size_t kKeyBytes = 32;

/// Valid UTF-8, with no control character but line breaks and tabs.
std::string typed_text(const std::string& bytes) {
  std::u32string letters = decode(bytes);
  std::erase_if(letters,
                [](char32_t letter) { return is_control(letter) && letter != '\n' && letter != '\t'; });
  return trim(encode(letters));
}

bool is_prolific_id(const std::string& text) {
  constexpr std::size_t kLongestId = 128;
  return !text.empty() && text.size() <= kLongestId && std::ranges::all_of(text, [](char byte) {
    return is_ascii_alphanumeric(static_cast<unsigned char>(byte)) || contains("_-.@", std::string(1, byte));
  });
}

}  // namespace

std::string new_key() { return random_secret(kKeyBytes); }

std::string key_in(const WebRequest& request, const std::string& cookie) {
  for (const std::string& pair : split(request.header("cookie"), ";")) {
    const Strings sides = split(trim(pair), "=");
    if (sides.size() == 2 && sides[0] == cookie && sides[1].size() == 2 * kKeyBytes &&
        sides[1].find_first_not_of("0123456789abcdef") == std::string::npos) {
      return sides[1];
    }
  }
  return "";
}

// With no Path, a browser takes the folder of the page's address, wherever a proxy has put that.
std::string cookie_with(const WebRequest& request, const std::string& cookie, const std::string& key) {
  constexpr int kThirtyDays = 30 * 24 * 60 * 60;
  return fmt::format("{}={}; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie, key, kThirtyDays,
                     request.header("x-forwarded-proto").starts_with("https") ? "; Secure" : "");
}

std::string form_token(const std::string& key) { return sha256("form:" + key); }

bool is_same_secret(const std::string& one, const std::string& other) { return sha256(one) == sha256(other); }

std::string password_in(const WebRequest& request) {
  const Strings words = split_words(request.header("authorization"));
  const std::string pair =
      words.size() == 2 && lower(words[0]) == "basic" ? from_base64(words[1]).value_or("") : "";
  return contains(pair, ":") ? pair.substr(pair.find(':') + 1) : "";
}

std::string address_of(const WebRequest& request, const std::vector<std::string>& proxies) {
  constexpr std::size_t kLongestAddress = 64;
  const bool is_proxy = request.peer.starts_with("127.") || request.peer == "::1" ||
                        std::ranges::count(proxies, request.peer) > 0;
  const std::string forwarded = trim(split(request.header("x-forwarded-for"), ",").back());
  return is_proxy && !forwarded.empty() ? forwarded.substr(0, kLongestAddress) : request.peer;
}

ProlificIds prolific_ids_in(const WebRequest& request) {
  const auto id = [&](const std::string& name) {
    const std::string text = trim(request.field(name));
    return is_prolific_id(text) ? text : "";
  };
  return {.participant = id("PROLIFIC_PID"), .study = id("STUDY_ID"), .session = id("SESSION_ID")};
}

Submission submission_in(const WebRequest& request, const StudyFile& file) {
  constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();
  Submission form{.step = parse_number<std::size_t>(request.field("step")).value_or(kNone),
                  .text = typed_text(request.field("text"))};
  if (const std::string action = request.field("do"); action == "stop" || action == "skip") {
    form.action = action == "stop" ? Submission::Action::kStop : Submission::Action::kSkip;
  }
  for (const ScreeningQuestion& question : file.screening) {
    const std::string name = fmt::format("choice{}", form.choices.size());
    const std::size_t number = parse_number<std::size_t>(request.field(name)).value_or(kNone);
    form.choices.push_back(number < question.choices.size() ? question.choices[number] : "");
  }
  return form;
}

}  // namespace querist::study
