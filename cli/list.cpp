#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/registry.hpp"
#include "cli/text_metrics.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

struct Section {
  std::string kind;
  /// What its options start with in --set.
  std::string part;
  std::vector<Listing> listings;
};

template <typename Entry>
Listing listing_of(const Entry& entry) {
  Listing listing = entry.listing;
  listing.name = listing.spelling();
  return listing;
}

Listing listing_of(const SuiteEntry& entry) {
  Listing listing = entry.listing;
  listing.about += ". Splits: ";
  for (const Split& split : entry.splits) {
    listing.about += split.name + ", ";
  }
  listing.about += kSampleSplit;
  return listing;
}

template <typename Entry>
Section section_of(std::string kind, std::string part, const Catalog<Entry>& catalog) {
  Section section{.kind = std::move(kind), .part = std::move(part)};
  for (const Entry& entry : catalog.entries()) {
    section.listings.push_back(listing_of(entry));
  }
  return section;
}

std::string as_text(const Section& section) {
  std::vector<Strings> rows;
  for (const Listing& listing : section.listings) {
    rows.push_back({"  " + listing.name, listing.about});
    for (const OptionSpec& option : listing.options) {
      rows.push_back({"      " + section.part + "." + option.name + "=" + option.fallback, option.about});
    }
  }
  return section.kind + "\n" + aligned(rows);
}

JsonOutput as_json(const Section& section) {
  JsonOutput listings = JsonOutput::array();
  for (const Listing& listing : section.listings) {
    JsonOutput options = JsonOutput::object();
    for (const OptionSpec& option : listing.options) {
      options[section.part + "." + option.name] = {{"default", option.fallback}, {"about", option.about}};
    }
    listings.push_back({{"name", listing.name}, {"about", listing.about}, {"options", options}});
  }
  return listings;
}

}  // namespace

Exit list_command(const ListArguments& arguments) {
  const Registry registry;
  std::vector sections{section_of("suites", "suite", registry.suites),
                       section_of("policies", "policy", registry.players),
                       section_of("users", "user", registry.simulators.users),
                       section_of("patiences", "patience", registry.simulators.patiences),
                       section_of("judges", "judge", registry.simulators.judges),
                       section_of("references", "reference", registry.simulators.references),
                       section_of("embedders", "embedder", registry.simulators.embedders),
                       section_of("renderers", "renderer", registry.simulators.renderers)};
  sections.push_back({.kind = "metrics", .listings = score_metrics()});
  if (!arguments.kind.empty()) {
    Strings kinds;
    std::ranges::transform(sections, std::back_inserter(kinds), &Section::kind);
    sections = {sections[choose("kind", arguments.kind, kinds)]};
  }
  JsonOutput json = JsonOutput::object();
  Strings texts;
  for (const Section& section : sections) {
    json[section.kind] = as_json(section);
    texts.push_back(as_text(section));
  }
  print(arguments.json ? pretty(json) : join(texts, "\n"));
  return Exit::kDone;
}

}  // namespace querist
