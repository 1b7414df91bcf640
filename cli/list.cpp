#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/core/metric.hpp"
#include "library/built_in.hpp"

namespace querist {
namespace {

struct ListArguments {
  std::string kind;
  bool json = false;
};

/// One kind of thing to list, as rows of text and as JSON.
struct Section {
  std::string kind;
  std::vector<Strings> rows;
  JsonOutput json = JsonOutput::array();
};

template <typename Entry>
std::string about(const Entry& entry) {
  return entry.listing.about;
}

std::string about(const SuiteEntry& entry) {
  std::string text = entry.listing.about + ". Splits: ";
  for (const Split& split : entry.splits) {
    text += split.name + ", ";
  }
  return text + std::string(kSampleSplit);
}

template <typename Entry>
Section section_of(std::string_view kind, const Catalog<Entry>& catalog) {
  Section section{.kind = std::string(kind)};
  for (const Entry& entry : catalog.entries()) {
    section.rows.push_back({"  " + entry.listing.spelling(), about(entry)});
    JsonOutput options = JsonOutput::object();
    for (const OptionSpec& option : entry.listing.options) {
      const std::string key = catalog.kind() + "." + option.name;
      section.rows.push_back({"      " + key + "=" + option.fallback, option.about});
      options[key] = {{"default", option.fallback}, {"about", option.about}};
    }
    section.json.push_back(
        {{"name", entry.listing.spelling()}, {"about", about(entry)}, {"options", options}});
  }
  return section;
}

Section metrics_section() {
  Section section{.kind = "metrics",
                  .rows = {{"  name", "better", "range", "margin", "reported by", "meaning"}}};
  for (const MetricListing& metric : list_metrics()) {
    const MetricTraits& traits = metric.traits;
    const std::string direction = traits.higher_is_better ? "higher" : "lower";
    section.rows.push_back({"  " + metric.name, direction, fmt::format("{} to {}", traits.least, traits.most),
                            fmt::to_string(traits.margin), join(metric.commands, ", "), metric.about});
    // An infinite end of the range is written as null.
    section.json.push_back({{"name", metric.name},
                            {"about", metric.about},
                            {"options", JsonOutput::object()},
                            {"direction", direction},
                            {"range", {traits.least, traits.most}},
                            {"margin", traits.margin},
                            {"commands", metric.commands}});
  }
  return section;
}

Exit list_command(const ListArguments& arguments) {
  const Catalogs catalogs = built_in_catalogs();
  std::vector sections{section_of("suites", catalogs.suites)};
  catalogs.for_each_role(
      [&](const Role& role, const auto& catalog) { sections.push_back(section_of(role.plural, catalog)); });
  sections.push_back(metrics_section());
  if (!arguments.kind.empty()) {
    Strings kinds;
    std::ranges::transform(sections, std::back_inserter(kinds), &Section::kind);
    sections = {sections[choose("kind", arguments.kind, kinds)]};
  }
  JsonOutput json = JsonOutput::object();
  Strings texts;
  for (const Section& section : sections) {
    json[section.kind] = section.json;
    texts.push_back(section.kind + "\n" + aligned(section.rows));
  }
  print(arguments.json ? pretty(json) : join(texts, "\n"));
  return Exit::kDone;
}

}  // namespace

void add_list(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent, {"list", "Shows the built-in parts and their options", "querist list metrics"},
                  list_command, status);
  std::string kinds = "suites, ";
  for (const Role& role : kRoles) {
    kinds += std::string(role.plural) + ", ";
  }
  app.add_option("kind", arguments.kind, kinds + "or metrics (default: all)");
}

}  // namespace querist
