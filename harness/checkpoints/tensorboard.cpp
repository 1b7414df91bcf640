#include "harness/checkpoints/tensorboard.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <bit>
#include <boost/crc.hpp>
#include <chrono>
#include <ranges>

#include "harness/io/files.hpp"

// An event file is a series of checksummed records, each a protocol buffer of TensorBoard's event.proto. The
// six fields that a scalar needs are encoded here, which spares the build a protobuf compiler.
namespace querist::checkpoints {
namespace {

namespace fs = std::filesystem;

constexpr const char* kEventsPrefix = "events.out.tfevents.";

/// A field's key is its number x 8 + its wire type.
enum class EventKey : std::uint8_t {
  kWallTime = (1 << 3) | 1,
  kStep = (2 << 3) | 0,
  kFileVersion = (3 << 3) | 2,
  kSummary = (5 << 3) | 2,
  kSummaryValue = (1 << 3) | 2,
  kValueTag = (1 << 3) | 2,
  kSimpleValue = (2 << 3) | 5,
};

template <typename Number>
std::string little_endian(Number number) {
  static_assert(std::endian::native == std::endian::little);
  const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(number);
  return {bytes.begin(), bytes.end()};
}

std::string varint(std::size_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) {
    bytes += static_cast<char>(number | 0x80U);
  }
  return bytes + static_cast<char>(number);
}

std::string event_field(EventKey key, const std::string& value) { return static_cast<char>(key) + value; }

std::string sized_field(EventKey key, const std::string& value) {
  return event_field(key, varint(value.size()) + value);
}

/// Appends the bytes' CRC-32C, masked as TensorFlow's records have it.
std::string with_checksum(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  const auto sum = static_cast<std::uint32_t>(crc.checksum());
  return bytes + little_endian<std::uint32_t>(std::rotr(sum, 15) + 0xA282EAD8U);
}

std::string event_record(double time, const std::string& fields) {
  const std::string event = event_field(EventKey::kWallTime, little_endian(time)) + fields;
  return with_checksum(little_endian<std::uint64_t>(event.size())) + with_checksum(event);
}

std::string scalar_fields(const LogRecord& record) {
  std::string summary;
  for (const auto& [name, value] : record.values) {
    summary += sized_field(EventKey::kSummaryValue,
                           sized_field(EventKey::kValueTag, record.phase + "/" + name) +
                               event_field(EventKey::kSimpleValue, little_endian(static_cast<float>(value))));
  }
  return event_field(EventKey::kStep, varint(record.step)) + sized_field(EventKey::kSummary, summary);
}

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

double seconds_of(const LogRecord& record) {
  return record.values.contains("seconds") ? record.values.at("seconds") : 0;
}

}  // namespace

// The new file has a later name than those it replaces, which is how an open TensorBoard notices it.
TensorBoardLog::TensorBoardLog(const fs::path& training, std::span<const LogRecord> earlier)
    : file_(make_folder(training / "tensorboard") /
            fmt::format("{}{:.3f}.querist", kEventsPrefix, unix_time())) {
  for (const fs::directory_entry& entry : fs::directory_iterator(file_.parent_path())) {
    if (entry.path().filename().string().starts_with(kEventsPrefix) &&
        entry.path().extension() == ".querist") {
      fs::remove(entry.path());
    }
  }
  // The log has durations and no times, so the earlier records are dated as if nothing had stopped.
  double time = unix_time();
  std::ranges::for_each(earlier, [&](const LogRecord& record) { time -= seconds_of(record); });
  std::string bytes = event_record(time, sized_field(EventKey::kFileVersion, "brain.Event:2"));
  for (const LogRecord& record : earlier) {
    time += seconds_of(record);
    bytes += event_record(time, scalar_fields(record));
  }
  File(file_, O_WRONLY | O_CREAT).write(bytes);
}

void TensorBoardLog::add(const LogRecord& record) const {
  File(file_, O_WRONLY | O_CREAT | O_APPEND).write(event_record(unix_time(), scalar_fields(record)));
}

}  // namespace querist::checkpoints
