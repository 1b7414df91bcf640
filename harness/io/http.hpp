#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// All of Querist's HTTP: posts to models' servers, and downloads. No other file calls libcurl.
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
};

struct DownloadResult {
  long status = 0;
  /// Empty where the whole body came.
  std::string failure;
  /// The server's name for the content, which for a large file on the Hugging Face hub is its checksum.
  std::string entity_tag;
};

/// Follows redirects, and gives the body to `take` piece by piece. What `take` throws ends the download.
DownloadResult http_get(const DownloadRequest& request, const std::function<void(std::string_view)>& take);

}  // namespace querist
