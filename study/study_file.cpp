#include "study/study_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/numbers.hpp"
#include "harness/experiment/checkpoints.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/experiment/stage.hpp"
#include "harness/text/pattern.hpp"
#include "harness/text/words.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::study {
namespace {

constexpr int kMostRounds = 100;
constexpr std::size_t kMostArms = 10;
/// The cap of Learning to Clarify's study.
constexpr const char* kCapOnImages = "15";

/// A table of the file whose keys are among those given. A key may be spelt with "-" or "_".
class Section {
 public:
  Section(const Toml& table, std::string_view keys) : table_(&table) {
    if (table.kind != Toml::Kind::kTable) {
      table.fail(fmt::format("{} must be a table", table.key));
    }
    for (const Toml& value : table.children) {
      if (!keys.empty() && !is_one_of(spelling_of(value), keys)) {
        value.fail(
            fmt::format("unknown key {} under [{}], and a key of the whole study must stand above every "
                        "table; choose from: {}",
                        quote(value.key), table.key, replace_all(keys, " ", ", ")));
      }
      if (!values_.emplace(spelling_of(value), &value).second) {
        value.fail(fmt::format("{} is given twice, in two spellings", value.key));
      }
    }
  }

  [[nodiscard]] const Toml* find(const std::string& key) const {
    return values_.contains(key) ? values_.at(key) : nullptr;
  }

  [[nodiscard]] const Toml& required(const std::string& key) const {
    if (find(key) == nullptr) {
      table_->fail(fmt::format("the key {} is missing", quote(key)));
    }
    return *find(key);
  }

  [[nodiscard]] std::string text(const std::string& key, const std::string& fallback = "") const {
    return find(key) == nullptr ? fallback : one_value(*find(key));
  }

  /// Returns the position of the key's value among the choices, of which the first is the default.
  [[nodiscard]] std::size_t choice(const std::string& key, std::span<const std::string_view> choices) const {
    try {
      return choose(key, lower(text(key, std::string(choices.front()))), choices);
    } catch (const InputError& error) {
      find(key)->fail(error.what());
    }
  }

  /// Leaves the number as it is where the key is absent.
  template <typename Number>
  void read(const std::string& key, Number& number, Number least, Number most) const {
    const std::optional<Number> given = find(key) == nullptr ? number : parse_number<Number>(text(key));
    if (!given || *given < least || *given > most) {
      required(key).fail(fmt::format("{} must be a {}number from {} to {}", key,
                                     std::is_integral_v<Number> ? "whole " : "", least, most));
    }
    number = *given;
  }

  static std::string one_value(const Toml& value) {
    if (value.kind == Toml::Kind::kList || value.kind == Toml::Kind::kTable) {
      value.fail(fmt::format("{} takes one value", value.key));
    }
    return trim(value.scalar());
  }

 private:
  static std::string spelling_of(const Toml& value) { return replace_all(value.key, "-", "_"); }

  const Toml* table_;
  std::map<std::string, const Toml*> values_;
};

/// Words for participants are taken as they stand, so that a "${" in them is no variable.
std::string wording(const Toml& value) {
  if (value.kind != Toml::Kind::kString) {
    value.fail(fmt::format("{} must be a text, in quotes", value.key));
  }
  if (trim(value.text).empty()) {
    value.fail(fmt::format("{} is empty", value.key));
  }
  return trim(replace_all(value.text, "\r\n", "\n"));
}

Texts read_texts(const Toml& table) {
  Texts texts = default_texts();
  std::string keys;
  std::ranges::for_each(texts, [&](const auto& text) { keys += (keys.empty() ? "" : " ") + text.first; });
  const Section section(table, keys);
  for (auto& [key, text] : texts) {
    if (section.find(key) != nullptr || is_one_of(key, "consent instructions")) {
      text = wording(section.required(key));
    }
  }
  return texts;
}

ScreeningQuestion read_screening(const Toml& table) {
  const Section section(table, "question choices accept");
  ScreeningQuestion screening{.question = wording(section.required("question"))};
  for (const Toml* choice : section.required("choices").items()) {
    if (std::ranges::count(screening.choices, wording(*choice)) > 0) {
      choice->fail(fmt::format("the choice {} is given twice", quote(choice->text)));
    }
    screening.choices.push_back(wording(*choice));
  }
  if (section.find("accept") == nullptr) {
    screening.accepted = screening.choices;
    return screening;
  }
  for (const Toml* choice : section.required("accept").items()) {
    if (std::ranges::count(screening.choices, screening.accepted.emplace_back(wording(*choice))) == 0) {
      choice->fail(fmt::format("accept has {}, which is none of the choices", quote(choice->text)));
    }
  }
  return screening;
}

Completion read_completion(const Toml& table) {
  static const Pattern code_form(R"(^[A-Za-z0-9_-]{0,64}$)");
  static const Pattern address_form(R"(^https?://[!-~]+$)");
  const Section section(table, "code screened_out_code declined_code redirect");
  const auto code = [&](const std::string& key) {
    if (!code_form.is_in(section.text(key))) {
      section.required(key).fail("a code has at most 64 letters, digits, hyphens and underscores");
    }
    return section.text(key);
  };
  const Completion completion{.finished = code("code"),
                              .screened_out = code("screened_out_code"),
                              .declined = code("declined_code"),
                              .redirect = section.text("redirect")};
  if (completion.finished.empty()) {
    section.required("code").fail("the code is empty");
  }
  if (completion.finished == completion.screened_out || completion.finished == completion.declined) {
    section.required("code").fail(
        "the other codes must differ from this one, which shows that the work was done");
  }
  // With a code in the address itself, those who declined would be sent back as if they had finished.
  if (!completion.redirect.empty() &&
      (!address_form.is_in(completion.redirect) || !contains(completion.redirect, "{code}"))) {
    section.required("redirect")
        .fail(
            "redirect must be an address with {code} in the code's place, as in "
            "https://app.prolific.com/submissions/complete?cc={code}");
  }
  return completion;
}

Limits read_limits(const Toml& table) {
  constexpr int kMost = 1'000'000;
  const Section section(
      table, "participants idle_minutes wait_seconds concurrency requests_per_minute joins_per_hour");
  Limits limits;
  section.read("participants", limits.participants, 1, kMost);
  section.read<double>("idle_minutes", limits.idle_minutes, 0.01, kMost);
  section.read<double>("wait_seconds", limits.wait_seconds, 0, kMost);
  section.read("concurrency", limits.concurrency, 1, kMostThreads);
  section.read("requests_per_minute", limits.requests_per_minute, 1, kMost);
  section.read("joins_per_hour", limits.joins_per_hour, 1, kMost);
  return limits;
}

/// Checks the names and options in `axes`, and gives an error in them the table's line.
Settings checked_settings(const Catalogs& catalogs, const Toml& table, const Axes& axes, const Warn& warn) {
  try {
    for (const auto& [key, values] : axes) {
      if (values.size() > 1) {
        throw InputError(fmt::format("{} takes one value in a study", key));
      }
    }
    Settings settings = only_cell(axes);
    prompt_as_trained(settings, warn);
    settings = complete(catalogs, settings);
    return settings;
  } catch (const InputError& error) {
    table.fail(error.what());
  }
}

Arm read_arm(const Catalogs& catalogs, const Toml& table, const Axes& shared, const Warn& warn) {
  // The names become levels of a regression, so none may read as a number or as a lacking value.
  static const Pattern name_form(R"(^(?!(?i:na|nan|inf|infinity)$)[A-Za-z][A-Za-z0-9_.-]{0,39}$)");
  const Section section(table, "");
  const std::string name = Section::one_value(section.required("name"));
  if (!name_form.is_in(name)) {
    section.required("name").fail(
        "an arm's name starts with a letter, has at most 40 letters, digits, dots, hyphens and underscores, "
        "and is not NA, NaN or Inf");
  }
  std::ignore = section.required("policy");
  Axes axes = read_axes(table, {"policy", "ask", "max-questions", "set"}, {"name"});
  for (const auto& [key, values] : axes) {
    if (key.starts_with("set.") && !key.starts_with("set.policy.")) {
      section.required("set").fail(
          fmt::format("an arm sets only its policy's options, and not {}", key.substr(4)));
    }
  }
  axes.insert(shared.begin(), shared.end());
  return {.name = name, .settings = checked_settings(catalogs, table, axes, warn)};
}

void read_parts(const Catalogs& catalogs, const Toml& root, StudyFile& file, const Warn& warn) {
  const Section section(root, "");
  Axes axes = read_axes(root,
                        split_words("suite data encoding split limit tasks seed ask max-questions user "
                                    "patience judge reference embedder renderer scorer set"),
                        split_words("title language design rounds assignment needs-id min-minutes images "
                                    "arms screening completion limits texts"));
  section.read<std::size_t>("rounds", file.rounds, 1, kMostRounds);
  std::ignore = section.required("suite");
  if (file.design == Design::kImage) {
    std::ignore = section.required("renderer");
    axes.try_emplace("max-questions", Strings{kCapOnImages});
    for (const char* role : {"judge", "reference", "scorer"}) {
      if (const Toml* given = section.find(role)) {
        given->fail(
            fmt::format("the image design hides no detail and has no gold answer, so it takes no {}", role));
      }
    }
  }
  if (axes.contains("set.embedder.images")) {
    section.required("set").fail("in a study, the folder of pictures is the key images");
  }
  Axes without_policy = axes;
  std::erase_if(without_policy, [](const auto& axis) { return axis.first.starts_with("set.policy."); });
  file.settings = checked_settings(catalogs, root, without_policy, warn);
  for (const Toml* table : section.required("arms").items()) {
    Arm arm = read_arm(catalogs, *table, axes, warn);
    if (std::ranges::count(file.arms, arm.name, &Arm::name) > 0) {
      table->fail(fmt::format("two arms are named {}", quote(arm.name)));
    }
    file.arms.push_back(std::move(arm));
  }
  if (file.arms.size() > kMostArms) {
    section.required("arms").fail(fmt::format("a study has at most {} arms", kMostArms));
  }
  if (!file.is_between_people && file.rounds % file.arms.size() != 0) {
    section.required("rounds").fail(fmt::format(
        R"({} rounds cannot be shared evenly among {} arms; change either, or set assignment = "between")",
        file.rounds, file.arms.size()));
  }
}

}  // namespace

StudyFile parse_study(const Catalogs& catalogs, const Document& document, const Warn& warn) {
  static const Pattern language_form(R"(^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$)");
  const Toml root = Toml::parse(document);
  const Section section(root, "");
  StudyFile file{
      .name = document.name,
      .language = section.text("language", "en"),
      .design = static_cast<Design>(section.choice("design", kDesignNames)),
      .is_between_people =
          section.choice("assignment", std::array<std::string_view, 2>{"within", "between"}) == 1,
      .needs_id = section.choice("needs_id", std::array<std::string_view, 2>{"false", "true"}) == 1,
      .images = section.text("images")};
  if (!language_form.is_in(file.language)) {
    section.required("language").fail("language must be a tag such as en or pt-BR");
  }
  section.read<double>("min_minutes", file.min_minutes, 0, 10'000);
  read_parts(catalogs, root, file, warn);
  file.title = wording(section.required("title"));
  file.texts = read_texts(section.required("texts"));
  file.completion = read_completion(section.required("completion"));
  if (const Toml* limits = section.find("limits")) {
    file.limits = read_limits(*limits);
  }
  if (const Toml* screening = section.find("screening")) {
    std::ranges::transform(screening->items(), std::back_inserter(file.screening),
                           [](const Toml* table) { return read_screening(*table); });
  }
  return file;
}

}  // namespace querist::study
