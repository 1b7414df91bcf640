#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "library/built_in.hpp"
#include "results/table.hpp"
#include "simulators/validation/validator.hpp"
#include "study/analysis/beside_people.hpp"

namespace querist {
namespace {

struct ValidateArguments : ValidateRequest {
  Strings sections;
  std::string study;
  bool json = false;
};

struct ValidationSection {
  std::string_view name;
  validation::Findings (Validator::*measure)();
  std::string_view about;
  /// The heading of the column of outside figures, if it has one.
  std::string_view reference;
};

constexpr auto kValidationSections = std::to_array<ValidationSection>({
    {"judge", &Validator::judge, "the judge's verdicts, against those of Learning to Clarify's judge",
     "paper"},
    {"replay", &Validator::replay, "the share of hidden details that the user tells that paper's models",
     "paper's recovery"},
    {"people", &Validator::people, "the user, asked questions that people wrote", ""},
    {"cheats", &Validator::cheats, "what a cheat adds to the share of intents drawn out, or to recovery", ""},
    {"fixed", &Validator::fixed, "one question for every task, found by a search of the tuning half", ""},
    {"ranks", &Validator::ranks,
     "what policies add to the share of intents drawn out, or to recovery, under two users", "other user"},
});

/// It needs a study's folder, and not the Validator's data, so --study chooses it in place of the others.
constexpr ValidationSection kStudySection{"study", nullptr,
                                          "the user, asked what a study's people were asked", "people"};

std::optional<double> value_of(const validation::Finding& finding) {
  return finding.estimate.count > 0 ? std::optional(finding.estimate.value) : std::nullopt;
}

std::optional<double> error_of(const validation::Finding& finding) {
  return finding.estimate.uncertainty ? std::optional(finding.estimate.uncertainty->se) : std::nullopt;
}

std::string section_text(const ValidationSection& section, const validation::Findings& findings) {
  const auto cell = [](std::optional<double> number) { return number ? decimals(*number, 3) : ""; };
  std::vector<Strings> rows{{"data", "measure", "value", "se", "n", std::string(section.reference)}};
  for (const validation::Finding& finding : findings) {
    const std::string missing =
        finding.missing > 0 ? fmt::format("INCOMPLETE: {} missing  ", finding.missing) : "";
    rows.push_back({finding.subject, finding.measure, cell(value_of(finding)), cell(error_of(finding)),
                    std::to_string(finding.estimate.count), cell(finding.reference), missing + finding.note});
  }
  return fmt::format("{}: {}\n{}\n", section.name, section.about, aligned(rows));
}

JsonOutput finding_json(std::string_view section, const validation::Finding& finding) {
  return {{"section", section},
          {"data", finding.subject},
          {"measure", finding.measure},
          {"value", or_null(value_of(finding))},
          {"se", or_null(error_of(finding))},
          {"n", finding.estimate.count},
          {"reference", or_null(finding.reference)},
          {"missing", finding.missing},
          {"note", finding.note}};
}

std::vector<ValidationSection> chosen_sections(const Strings& wanted) {
  Strings names;
  std::ranges::transform(kValidationSections, std::back_inserter(names),
                         [](const ValidationSection& section) { return std::string(section.name); });
  std::vector<ValidationSection> sections;
  for (const std::string& name : wanted.empty() ? names : wanted) {
    sections.push_back(kValidationSections.at(choose("section", name, names)));
  }
  return sections;
}

Exit validate_command(const ValidateArguments& arguments) {
  const std::vector<ValidationSection> sections =
      arguments.study.empty() ? chosen_sections(arguments.sections) : std::vector{kStudySection};
  if (arguments.study.empty() && !arguments.data.empty() && !std::filesystem::is_directory(arguments.data)) {
    throw InputError(
        fmt::format("{}: --data takes a folder that holds one for each data set", arguments.data));
  }
  Validator validator(built_in_catalogs(), arguments, console_observer());
  JsonOutput rows = JsonOutput::array();
  std::size_t missing = 0;
  for (const ValidationSection& section : sections) {
    const validation::Findings findings =
        arguments.study.empty()
            ? (validator.*section.measure)()
            : study::beside_people(built_in_catalogs(), arguments, arguments.study, console_observer());
    for (const validation::Finding& finding : findings) {
      rows.push_back(finding_json(section.name, finding));
      missing += finding.missing;
    }
    // A section may take minutes, so each is printed when it is done.
    print(arguments.json || findings.empty() ? "" : section_text(section, findings));
  }
  const Strings absent(validator.absent().begin(), validator.absent().end());
  const std::string advice = fmt::format("`querist data fetch {}` downloads it", join(absent, " "));
  if (rows.empty()) {
    throw InputError("found none of the data to validate on; " + advice);
  }
  const std::string user = Spec(arguments.user).without_address();
  const std::string judge = Spec(arguments.judge).without_address();
  const std::string against = Spec(arguments.against).without_address();
  const std::string half = arguments.study.empty() ? arguments.half : "both";
  if (arguments.json) {
    print(pretty({{"user", user},
                  {"judge", judge},
                  {"against", against},
                  {"half", half},
                  {"excerpt", validator.used_excerpt()},
                  {"absent", absent},
                  {"findings", rows}}));
  } else {
    const bool has_ranks = std::ranges::count(sections, "ranks", &ValidationSection::name) > 0;
    print(fmt::format("User: {}. Judge: {}.{} Half: {}. Errors are clustered.{}\n", user, judge,
                      has_ranks ? " Other user: " + against + "." : "", half,
                      validator.used_excerpt() ? " The paper's runs are an excerpt." : ""));
  }
  if (!absent.empty()) {
    notice("INCOMPLETE: some data was not found, and what needs it is left out; " + advice);
  }
  return absent.empty() && missing == 0 ? Exit::kDone : Exit::kIncomplete;
}

}  // namespace

void add_validate(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent,
                  {"validate", "Measures a user and a judge against outside labels, and against cheats",
                   "querist validate --only cheats --limit 20"},
                  validate_command, status);
  app.add_option("--user", arguments.user, "As in `querist run`");
  app.add_option("--judge", arguments.judge, "As in `querist run`");
  add_repeatable(app, "--set", arguments.options, "user.OPTION=VALUE or judge.OPTION=VALUE");
  app.add_option("--only", arguments.sections,
                 "Some of judge, replay, people, cheats, fixed and ranks (default: all)")
      ->delimiter(',');
  app.add_option("--half", arguments.half,
                 "held-out (default), tuning or both: the semantic user and judge were tuned on one half");
  app.add_option("--limit", arguments.limit,
                 "The most tasks from each data set (default: all that have labels, and 100 of each suite)")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()));
  app.add_option("--against", arguments.against,
                 "The user under which the policies' ranks are compared (default: scripted)");
  add_repeatable(app, "--policy", arguments.policies, "A policy to rank, beside the built-in ones");
  app.add_option("--data", arguments.data,
                 "A folder with one for each data set (default: $QUERIST_DATA, then the fetched data)");
  app.add_option("--study", arguments.study,
                 "Sets the user beside the people of this study's folder, and does no more")
      ->excludes("--only", "--half", "--limit", "--against", "--policy");
}

}  // namespace querist
