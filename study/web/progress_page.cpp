#include "study/web/progress_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "metrics/text/unicode.hpp"
#include "results/table.hpp"
#include "study/web/html.hpp"

namespace querist::study {
namespace {

std::string minutes_since(Time then, Time now) { return decimals((now - then) / 60, 0); }

std::string standing_of(const Session& session, Time idle_since) {
  if (session.phase == Phase::kFinished || session.phase == Phase::kScreenedOut) {
    return replace_all(name_of(session.phase), "_", " ");
  }
  return session.active_at < idle_since ? "dropped out" : "at work";
}

Table standings_table(const Study& study, const std::vector<Session>& sessions) {
  Table table{.rows = {{"Participants", "Count"}}};
  for (const std::string standing : {"finished", "at work", "dropped out", "screened out"}) {
    const auto count = std::ranges::count(
        sessions, standing,
        [since = study.idle_since()](const Session& session) { return standing_of(session, since); });
    table.rows.push_back({standing, std::to_string(count)});
  }
  table.rows.push_back({"deleted", std::to_string(study.store().count_erased())});
  return table;
}

Table arms_table(const Study& study, const std::vector<Session>& sessions) {
  const Strings columns{"Places held", "Rounds ended", "Waiting", "Policy errors", "Skipped", "Unscored"};
  std::map<std::string, std::map<std::string, int>> counts;
  for (const HeldPlace& held : study.store().held_places(study.idle_since())) {
    ++counts[held.place.arm]["Places held"];
  }
  for (const Session& session : sessions) {
    for (const Round& round : session.rounds) {
      for (const auto& [column, holds] :
           {std::pair{"Rounds ended", round.finished_at.has_value()},
            {"Waiting", round.is_waiting() && session.active_at >= study.idle_since()},
            {"Policy errors", round.status == Status::kPolicyError},
            {"Skipped", round.status == Status::kMissing},
            {"Unscored", round.needs_scores(study.record().scoring)}}) {
        counts[round.place.arm][column] += static_cast<int>(holds);
      }
    }
  }
  Table table{.rows = {{"Arm"}}};
  std::ranges::copy(columns, std::back_inserter(table.rows.front()));
  for (const std::string& arm : study.record().arms) {
    std::ranges::transform(columns, std::back_inserter(table.rows.emplace_back(Strings{arm})),
                           [&](const std::string& column) { return std::to_string(counts[arm][column]); });
  }
  return table;
}

Table sessions_table(const Study& study, const std::vector<Session>& sessions) {
  const Time now = current_time();
  Table table{.rows = {{"Pseudonym", "Standing", "Round", "Minutes taken", "Minutes idle"}}};
  for (const Session& session : sessions | std::views::reverse) {
    table.rows.push_back({session.participant, standing_of(session, study.idle_since()),
                          session.rounds.empty() ? "" : std::to_string(session.current_round() + 1),
                          minutes_since(session.consented_at, session.active_at),
                          minutes_since(session.active_at, now)});
  }
  return table;
}

/// A table that scrolls sideways must be within the keyboard's reach.
std::string section_html(const std::string& heading, const Table& table) {
  return fmt::format(
      "<h2>{0}</h2>\n<section class=\"wide\" tabindex=\"0\" aria-label=\"{0}\">{1}</section>\n", heading,
      html(table));
}

}  // namespace

std::string progress_page(const Study& study, const std::vector<Background::Failure>& failures) {
  const std::vector<Session> sessions = study.store().sessions();
  Table failed{.rows = {{"Failure", "Minutes ago"}}};
  for (const auto& [at, message] : failures) {
    failed.rows.push_back({replace_all(message, "\n", " "), minutes_since(at, current_time())});
  }
  return page_html({.title = "Progress – " + study.file().title, .banner = study.file().title},
                   "<h1>Progress</h1>\n" + (failures.empty() ? "" : section_html("Latest failures", failed)) +
                       section_html("Participants", standings_table(study, sessions)) +
                       section_html("Arms", arms_table(study, sessions)) +
                       (sessions.empty() ? "" : section_html("Sessions", sessions_table(study, sessions))));
}

}  // namespace querist::study
