#include "study/store.hpp"

#include <fmt/format.h>

#include "harness/core/errors.hpp"
#include "harness/core/hash.hpp"
#include "harness/io/database.hpp"
#include "harness/store/outputs.hpp"
#include "study/session_json.hpp"

namespace querist::study {

PictureName PictureName::of_answer(const std::string& participant, std::size_t round) {
  return {.participant = participant, .name = fmt::format("{}-answer", round + 1)};
}

PictureName PictureName::of_request(const std::string& participant, std::size_t round) {
  return {.participant = participant, .name = fmt::format("{}-request", round + 1)};
}

Store::Store(const std::filesystem::path& folder)
    : database_(std::make_shared<Database>(folder / kStudyStoreFile)) {
  database_->check_format(kStudyFormat);
  database_->execute("PRAGMA synchronous = FULL");
  database_->execute("PRAGMA secure_delete = ON");
  if (database_->value_of<int>("PRAGMA user_version") == kStudyFormat) {
    return;
  }
  database_->execute("PRAGMA journal_mode = WAL");
  together([&] {
    // The columns beside a `record` repeat those of its fields that rows are looked up by.
    database_->execute(
        "CREATE TABLE sessions (number INTEGER PRIMARY KEY, participant TEXT NOT NULL UNIQUE, "
        "prolific_pid TEXT UNIQUE COLLATE NOCASE, phase TEXT, active_at REAL, record TEXT)");
    database_->execute(
        "CREATE TABLE rounds (participant TEXT, position INTEGER, arm TEXT, task TEXT, repeat INTEGER, "
        "status TEXT, record TEXT, PRIMARY KEY (participant, position))");
    database_->execute("CREATE TABLE keys (hash TEXT PRIMARY KEY, participant TEXT)");
    database_->execute(
        "CREATE TABLE pictures (participant TEXT, name TEXT, bytes BLOB, PRIMARY KEY (participant, name))");
    database_->execute("CREATE TABLE counts (arrivals INTEGER, deleted INTEGER)");
    database_->execute("INSERT INTO counts VALUES (0, 0)");
    database_->execute("PRAGMA user_version = 1");
  });
}

void Store::together(const std::function<void()>& work) const { database_->write_together(work); }

void Store::add(const Session& session) const {
  database_->execute("INSERT INTO sessions (participant, prolific_pid) VALUES (?, nullif(?, ''))",
                     session.participant, session.prolific.participant);
  save(session, {});
}

void Store::save(const Session& session, const std::vector<Round>& unchanged) const {
  database_->execute("UPDATE sessions SET phase = ?, active_at = ?, record = ? WHERE participant = ?",
                     name_of(session.phase), session.active_at, session_json(session), session.participant);
  for (std::size_t at = 0; at < session.rounds.size(); ++at) {
    if (const Round& round = session.rounds[at]; at >= unchanged.size() || round != unchanged[at]) {
      database_->execute("INSERT OR REPLACE INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?)", session.participant,
                         static_cast<double>(at), round.place.arm, round.place.task,
                         static_cast<double>(round.place.repeat), name_of(round.status), round_json(round));
    }
  }
}

std::optional<Session> Store::update(const std::string& participant,
                                     const std::function<void(Session&)>& change) const {
  std::optional<Session> session;
  together([&] {
    if (const std::optional<Session> before = session = find(participant)) {
      change(*session);
      if (session != before) {
        save(*session, before->rounds);
      }
    }
  });
  return session;
}

std::optional<Session> Store::find(const std::string& participant) const {
  std::optional<std::string> record;
  std::vector<std::string> rounds;
  database_->read_together([&] {
    record =
        database_->value_of<std::string>("SELECT record FROM sessions WHERE participant = ?", participant);
    database_->for_each_row(
        "SELECT record FROM rounds WHERE participant = ? ORDER BY position",
        [&](Database::Row row) { rounds.push_back(row.getColumn(0).getString()); }, participant);
  });
  if (!record) {
    return std::nullopt;
  }
  const std::string source = fmt::format("{}: participant {}", database_->name(), participant);
  Session session = parse_session(Json::parse(*record, source, std::nullopt));
  for (const std::string& round : rounds) {
    session.rounds.push_back(parse_round(Json::parse(round, source, std::nullopt)));
  }
  return session;
}

std::vector<Session> Store::sessions() const {
  std::vector<std::string> participants;
  database_->for_each_row("SELECT participant FROM sessions ORDER BY number",
                          [&](Database::Row row) { participants.push_back(row.getColumn(0).getString()); });
  std::vector<Session> all;
  for (const std::string& participant : participants) {
    if (std::optional<Session> session = find(participant)) {
      all.push_back(*std::move(session));
    }
  }
  return all;
}

bool Store::is_empty() const { return !database_->value_of<int>("SELECT 1 FROM sessions LIMIT 1"); }

std::optional<std::string> Store::participant_with_prolific_id(const std::string& id) const {
  return database_->value_of<std::string>("SELECT participant FROM sessions WHERE prolific_pid = ?", id);
}

void Store::add_key(const std::string& key, const std::string& participant) const {
  database_->execute("INSERT INTO keys SELECT ?, participant FROM sessions WHERE participant = ?",
                     sha256(key), participant);
}

std::optional<std::string> Store::participant_with_key(const std::string& key) const {
  return database_->value_of<std::string>("SELECT participant FROM keys WHERE hash = ?", sha256(key));
}

std::vector<HeldPlace> Store::held_places(Time since) const {
  std::vector<HeldPlace> held;
  database_->for_each_row(
      "SELECT position, arm, task, repeat FROM rounds JOIN sessions USING (participant) "
      "WHERE status != 'missing' AND (phase = 'finished' OR active_at >= ?)",
      [&](Database::Row row) {
        held.push_back({.position = row.getColumn(0).getUInt(),
                        .place = {.arm = row.getColumn(1).getString(),
                                  .task = row.getColumn(2).getString(),
                                  .repeat = row.getColumn(3).getInt()}});
      },
      since);
  return held;
}

int Store::count_taking_part(Time since) const {
  return *database_->value_of<int>(
      "SELECT count(*) FROM sessions WHERE phase = 'finished' OR (phase != 'screened_out' AND active_at >= "
      "?)",
      since);
}

std::size_t Store::next_arrival() const {
  return *database_->value_of<std::uint32_t>(
      "UPDATE counts SET arrivals = arrivals + 1 RETURNING arrivals - 1");
}

void Store::add_picture(const PictureName& name, const std::string& bytes) const {
  database_->execute(
      "INSERT OR IGNORE INTO pictures SELECT ?1, ?2, ?3 "
      "WHERE ?1 = '' OR EXISTS (SELECT 1 FROM sessions WHERE participant = ?1)",
      name.participant, name.name, Database::Blob{bytes});
}

std::optional<std::string> Store::picture(const PictureName& name) const {
  return database_->value_of<std::string>("SELECT bytes FROM pictures WHERE participant = ? AND name = ?",
                                          name.participant, name.name);
}

void Store::erase_targets() const { database_->execute("DELETE FROM pictures WHERE participant = ''"); }

void Store::erase(const std::string& participant) const {
  together([&] {
    for (const char* statement :
         {"DELETE FROM sessions WHERE participant = ?", "DELETE FROM rounds WHERE participant = ?",
          "DELETE FROM keys WHERE participant = ?", "DELETE FROM pictures WHERE participant = ?"}) {
      database_->execute(statement, participant);
    }
    database_->execute("UPDATE counts SET deleted = deleted + 1");
  });
  // Pages that were rearranged hold stale copies of those rows, and so does the write-ahead log.
  database_->execute("VACUUM");
  if (database_->value_of<int>("PRAGMA wal_checkpoint(TRUNCATE)") != 0) {
    throw Interrupted(fmt::format(
        "the rows are deleted, but copies remain in {0}-wal while another program reads {0}. Close that "
        "program, stop any server, and run `querist study export` once",
        database_->name()));
  }
}

int Store::count_erased() const { return *database_->value_of<int>("SELECT deleted FROM counts"); }

}  // namespace querist::study
