#include "study/analysis/export.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "harness/io/csv.hpp"
#include "harness/io/json.hpp"
#include "metrics/text/unicode.hpp"
#include "study/pictures.hpp"

namespace querist::study {
namespace {

Strings joined(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string flag_cell(bool holds) { return holds ? "1" : "0"; }

std::string time_cell(const StudyData& data, std::optional<Time> time) {
  return time && !data.record().is_rehearsal
             ? fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(*time)))
             : "";
}

std::string seconds_cell(const StudyData& data, Time from, std::optional<Time> to) {
  return to && !data.record().is_rehearsal ? fmt::format("{:.3f}", *to - from) : "";
}

Strings round_columns() { return {"participant", "round", "arm", "task", "simulated", "included"}; }

Strings round_cells(const StudyData& data, const MeasuredRound& each) {
  return {each.session->participant, std::to_string(each.position + 1),     each.round->place.arm,
          each.round->place.task,    flag_cell(data.record().is_rehearsal), flag_cell(each.left_out.empty())};
}

}  // namespace

std::string rounds_csv(const StudyData& data) {
  const Strings numbers = joined(data.score_names(), {kProcessMeasures.begin(), kProcessMeasures.end()});
  std::string csv = csv_line(joined(
      joined(joined(round_columns(), {"left_out", "cluster", "repeat", "status", "stopped", "drawing_shown"}),
             numbers),
      {"started_at", "request", "answer", "error"}));
  for (const MeasuredRound& each : data.rounds()) {
    const Round& round = *each.round;
    Strings cells = joined(round_cells(data, each),
                           {each.left_out, round.place.cluster, std::to_string(round.place.repeat),
                            round.finished_at ? name_of(round.status) : "unfinished",
                            flag_cell(round.was_stopped), flag_cell(round.has_drawing)});
    for (const std::string& name : numbers) {
      cells.push_back(each.values.contains(name) ? fmt::to_string(each.values.at(name)) : "");
    }
    csv += csv_line(joined(
        cells, {time_cell(data, round.started_at), round.request, round.answer.value_or(""), round.error}));
  }
  return csv;
}

std::string turns_csv(const StudyData& data) {
  std::string csv = csv_line(joined(round_columns(), {"turn", "answered", "seconds", "question", "reply"}));
  for (const MeasuredRound& each : data.rounds()) {
    for (std::size_t number = 1; const Turn& turn : each.round->turns) {
      csv += csv_line(joined(
          round_cells(data, each),
          {std::to_string(number++), flag_cell(turn.reply.has_value()),
           seconds_cell(data, turn.asked_at, turn.replied_at), turn.question, turn.reply.value_or("")}));
    }
  }
  return csv;
}

std::string participants_csv(const StudyData& data, bool with_prolific_ids) {
  Strings header{"participant", "simulated",    "included", "left_out",
                 "phase",       "consented_at", "seconds",  "late_texts"};
  for (const std::string& question : data.record().screening) {
    header.push_back("screening: " + question);
  }
  std::string csv = csv_line(
      joined(header, with_prolific_ids ? Strings{"PROLIFIC_PID", "STUDY_ID", "SESSION_ID"} : Strings{}));
  for (const Session& session : data.sessions()) {
    Strings cells = joined(
        {session.participant, flag_cell(data.record().is_rehearsal),
         flag_cell(data.left_out(session).empty()), data.left_out(session), name_of(session.phase),
         time_cell(data, session.consented_at), seconds_cell(data, session.consented_at, session.finished_at),
         session.late_texts.empty() ? "" : json_list(session.late_texts)},
        session.screening);
    cells.resize(header.size());
    const ProlificIds& ids = session.prolific;
    csv += csv_line(
        joined(cells, with_prolific_ids ? Strings{ids.participant, ids.study, ids.session} : Strings{}));
  }
  return csv;
}

void write_drawings(const StudyData& data, const Store& store, const std::filesystem::path& folder) {
  make_folder(folder);
  for (const MeasuredRound& each : data.rounds()) {
    const std::string& participant = each.session->participant;
    for (const PictureName& name : {PictureName::of_answer(participant, each.position),
                                    PictureName::of_request(participant, each.position)}) {
      if (const std::optional<std::string> bytes = store.picture(name)) {
        // A folder that came from somebody else could hold any text as a pseudonym.
        const std::filesystem::path file =
            fmt::format("{}-{}.{}", participant, name.name, picture_format(*bytes));
        write_atomically(folder / file.filename(), *bytes);
      }
    }
  }
}

}  // namespace querist::study
