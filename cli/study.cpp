#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "library/built_in.hpp"
#include "study/analysis/export.hpp"
#include "study/analysis/report.hpp"
#include "study/rehearsal.hpp"
#include "study/web/site.hpp"

namespace querist {
namespace {

struct StudyServeArguments : study::StudyRequest {
  study::Listener listener;
  Strings proxies;
};

struct StudyWorkArguments : study::StudyRequest {
  std::size_t participants = 0;
  int threads = 0;
};

struct StudyReadArguments {
  std::string folder;
  std::optional<double> min_minutes;
  std::string out;
};

struct StudyExportArguments : StudyReadArguments {
  std::string table = "rounds";
  bool with_prolific_ids = false;
  std::string drawings;
};

struct StudyAnalyseArguments : StudyReadArguments {
  bool json = false;
};

struct StudyDeleteArguments {
  std::string folder;
  std::string participant;
};

Exit study_serve_command(const StudyServeArguments& arguments) {
  const Catalogs catalogs = built_in_catalogs();
  const Observer observer = console_observer();
  study::Study study(catalogs, arguments, study::Purpose::kServe, observer);
  study::Site site(study, arguments.proxies, observer.warn);
  const std::string& host = arguments.listener.host;
  serve_http(arguments.listener, std::bind_front(&study::Site::handle, &site), [&](int port) {
    const std::string address =
        fmt::format("http://{}:{}/", contains(host, ":") ? "[" + host + "]" : host, port);
    if (!host.starts_with("127.") && host != "::1" && host != "localhost") {
      observer.warn(
          "other machines can reach this server, and it speaks plain HTTP; put a proxy with TLS before it");
    }
    print(fmt::format("The study is at {0}\nIts progress is at {0}progress; the password is in {1}\n",
                      address, (std::filesystem::path(arguments.out) / "token").string()));
  });
  return Exit::kDone;
}

Exit study_simulate_command(const StudyWorkArguments& arguments) {
  const Catalogs catalogs = built_in_catalogs();
  const Observer observer = console_observer();
  study::Study study(catalogs, arguments, study::Purpose::kRehearse, observer);
  rehearse(study, arguments.participants, arguments.threads, observer);
  const std::size_t unscored = score_all(study, arguments.threads, observer);
  print(fmt::format("REHEARSAL: {} simulated participants took {} rounds each. They are in {}.\n",
                    arguments.participants, study.file().rounds, arguments.out));
  return unscored == 0 ? Exit::kDone : Exit::kIncomplete;
}

Exit study_score_command(const StudyWorkArguments& arguments) {
  const Catalogs catalogs = built_in_catalogs();
  const Observer observer = console_observer();
  study::Study study(catalogs, arguments, study::Purpose::kScore, observer);
  const std::size_t wanted = study.unscored_rounds().size();
  const std::size_t unscored = score_all(study, arguments.threads, observer);
  print(fmt::format("{} rounds were scored, and {} still lack scores.\n", wanted - unscored, unscored));
  return unscored == 0 ? Exit::kDone : Exit::kIncomplete;
}

Exit exit_for_gaps(const study::StudyData& data) {
  std::ranges::for_each(data.gaps(), make_warner());
  return data.gaps().empty() ? Exit::kDone : Exit::kIncomplete;
}

Exit study_export_command(const StudyExportArguments& arguments) {
  const Strings tables{"rounds", "turns", "participants"};
  const std::size_t table = choose("table", arguments.table, tables);
  if (arguments.with_prolific_ids && arguments.table != "participants") {
    throw InputError(
        "--prolific-ids needs --table participants, so that no table holds both ids and dialogues");
  }
  const study::StoredStudy stored = study::open_study(arguments.folder);
  check_outputs({arguments.out}, {});
  const study::StudyData data(stored, arguments.min_minutes);
  if (arguments.table == "participants") {
    write_out(arguments.out, participants_csv(data, arguments.with_prolific_ids));
  } else {
    write_out(arguments.out, table == 0 ? rounds_csv(data) : turns_csv(data));
  }
  if (!arguments.drawings.empty()) {
    write_drawings(data, stored.store, arguments.drawings);
  }
  return table == 0 ? exit_for_gaps(data) : Exit::kDone;
}

Exit study_analyse_command(const StudyAnalyseArguments& arguments) {
  const study::StudyData data(study::open_study(arguments.folder), arguments.min_minutes);
  const study::StudyAnalysis analysis = analyse_study(data, make_warner());
  const std::filesystem::path out = arguments.out.empty()
                                        ? std::filesystem::path(arguments.folder) / "analysis"
                                        : std::filesystem::path(arguments.out);
  write_analysis(data, analysis, out);
  print(arguments.json ? analysis_json(data, analysis) : analysis_text(data, analysis));
  notice(fmt::format("the tables and figures are in {}", out.string()));
  return exit_for_gaps(data);
}

Exit study_delete_command(const StudyDeleteArguments& arguments) {
  const std::string pseudonym =
      delete_participant(study::open_study(arguments.folder), arguments.participant);
  print(fmt::format("Deleted {}. Earlier exports, analyses and backups still hold their data.\n", pseudonym));
  return Exit::kDone;
}

void add_study_file(CLI::App& app, study::StudyRequest& request) {
  app.add_option("study", request.file, "The study's TOML file")->required();
  app.add_option("--out", request.out, "The study's folder")->required();
}

void add_study_folder(CLI::App& app, StudyReadArguments& arguments) {
  app.add_option("folder", arguments.folder, "The study's folder")->required();
  app.add_option("--min-minutes", arguments.min_minutes,
                 "Leaves out those who finished sooner (default: the study's min_minutes)")
      ->check(CLI::Range(0.0, 1e6));
}

}  // namespace

void add_study(CLI::App& parent, Exit& status) {
  constexpr const char* kRehearsal = "querist study simulate study.toml --participants 20 --out rehearsal";
  CLI::App& study = *add_described(parent, {"study", "Runs a study with people, in the browser", kRehearsal})
                         .require_subcommand(1);

  auto [serve, served] = add_command(
      study, {"serve", "Serves a study until it is stopped", "querist study serve study.toml --out study"},
      study_serve_command, status);
  add_study_file(serve, served);
  serve.add_option("--host", served.listener.host, "The address to listen on (default: 127.0.0.1)");
  serve.add_option("--port", served.listener.port, "Default: 8080; 0 takes a free one")
      ->check(CLI::Range(0, 65535));
  add_repeatable(serve, "--proxy", served.proxies,
                 "The address of a proxy on another machine, whose X-Forwarded-For is believed");

  auto [simulate, simulated] =
      add_command(study, {"simulate", "Rehearses a study with simulated users", kRehearsal},
                  study_simulate_command, status);
  add_study_file(simulate, simulated);
  simulate.add_option("--participants", simulated.participants, "How many the folder is to have")
      ->required()
      ->check(CLI::Range(1, 5000));

  auto [score, scored] =
      add_command(study,
                  {"score", "Scores the rounds that lack scores, as after a change of judge or embedder",
                   "querist study score study.toml --out rehearsal"},
                  study_score_command, status);
  add_study_file(score, scored);

  auto [export_app, exported] = add_command(study,
                                            {"export", "Writes a study's rounds as CSV, under pseudonyms",
                                             "querist study export rehearsal --out rounds.csv"},
                                            study_export_command, status);
  add_study_folder(export_app, exported);
  export_app.add_option("--table", exported.table, "rounds (default), turns or participants");
  export_app.add_flag("--prolific-ids", exported.with_prolific_ids,
                      "Adds Prolific's ids to the table of participants");
  export_app.add_option("--drawings", exported.drawings, "Also writes the drawn pictures into this folder");
  export_app.add_option("--out", exported.out, "The file to write (default: standard output)");

  auto [analyse, analysed] =
      add_command(study,
                  {"analyse", "Compares the arms, in the tables and figures of Learning to Clarify",
                   "querist study analyse rehearsal"},
                  study_analyse_command, status);
  add_study_folder(analyse, analysed);
  analyse.add_option("--out", analysed.out, "The folder for tables and figures (default: FOLDER/analysis)");

  auto [erase, erased] = add_command(
      study,
      {"delete", "Deletes all of one participant's data", "querist study delete rehearsal simulated-0001"},
      study_delete_command, status);
  erase.add_option("folder", erased.folder, "The study's folder")->required();
  erase.add_option("participant", erased.participant, "Their pseudonym, or their Prolific ID")->required();
}

}  // namespace querist
