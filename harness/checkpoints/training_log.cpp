#include "harness/checkpoints/training_log.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/checkpoints/provenance.hpp"
#include "harness/io/json_output.hpp"

namespace querist::checkpoints {

std::string log_line(const LogRecord& record) {
  JsonOutput line{{"format", kTrainingFormat}, {"step", record.step}, {"phase", record.phase}};
  for (const auto& [name, value] : record.values) {
    line[name] = plain_number(value);
  }
  return one_line(line);
}

std::vector<LogRecord> read_log(const std::filesystem::path& folder) {
  std::vector<LogRecord> records;
  if (!std::filesystem::exists(folder / kLogFile) || std::filesystem::is_empty(folder / kLogFile)) {
    return records;
  }
  Document file = read_document(folder / kLogFile);
  const std::string last = file.text.substr(file.text.rfind('\n') + 1);
  if (last.starts_with('{') && !Json::try_parse(last)) {
    file.text.resize(file.text.size() - last.size());
  }
  Json::for_each_record(file, [&](const Json& line) {
    check_training_format(line);
    if (line["step"].integer() < 0) {
      line["step"].fail("expected a step of 0 or more");
    }
    LogRecord record{.step = static_cast<std::size_t>(line["step"].integer()), .phase = line["phase"].text()};
    if (record.phase != "supervised" && record.phase != "reinforcement" && record.phase != kValidation) {
      line["phase"].fail("expected supervised, reinforcement or validation");
    }
    for (const auto& [name, value] : line.members()) {
      if (name != "format" && name != "step" && value.is_number()) {
        record.values[name] = value.number();
      }
    }
    records.push_back(std::move(record));
  });
  return records;
}

}  // namespace querist::checkpoints
