#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// All of Querist's outgoing HTTP: posts to models' servers, and downloads. No other file calls libcurl.
namespace querist {

using CurlHandle = std::unique_ptr<void, void (*)(void*)>;

struct HttpReply {
  /// 0 where no whole reply came.
  long status = 0;
  std::string body;
  /// Why no reply came.
  std::string failure;
  /// Nothing is listening, or the name is unknown.
  bool unreachable = false;
  bool too_large = false;
  /// The seconds that the server asks its client to wait.
  std::optional<double> retry_after;
};

/// Posts JSON over kept-alive connections, from any number of threads. It follows no redirect, so a key
/// goes to the host that it was given for and no other.
class JsonClient {
 public:
  JsonClient(std::string key, double timeout);

  HttpReply post(const std::string& url, const std::string& body);

 private:
  std::string key_;
  double timeout_;
  std::mutex mutex_;
  std::vector<CurlHandle> idle_;
};

struct DownloadRequest {
  std::string url;
  /// libcurl keeps this bearer token from any other host that a redirect names.
  std::string token;
  long connect_seconds = 60;
  /// The download fails after so long without a byte.
  long stall_seconds = 60;
  /// How often in a row `download_with_retries` tries again without getting any further.
  int retries = 5;
  /// Asks for the bytes from this one on. A server may send the whole file all the same.
  std::uint64_t first_byte = 0;
  /// The `version` of the earlier bytes. If the file has changed since, the server sends it whole.
  std::string version;
};

struct DownloadResult {
  long status = 0;
  /// Empty where the whole body came.
  std::string failure;
  /// The server's name for the content, which for a large file on the Hugging Face hub is its checksum.
  std::string entity_tag;
  /// The last server's strong tag for the content, or else its time of change. It may be empty.
  std::string version;
  /// No connection was made, so nothing was asked.
  bool unreachable = false;
  /// The seconds that the server asks its client to wait.
  std::optional<double> retry_after;
};

/// Takes a piece of a file, and the place in the file at which it starts.
using TakeBytes = std::function<void(std::uint64_t offset, std::string_view bytes)>;

/// Makes one attempt; download.hpp retries. It follows redirects, and gives the body to `take` piece by
/// piece. What `take` throws ends the download.
DownloadResult http_get(const DownloadRequest& request, const TakeBytes& take);

}  // namespace querist
