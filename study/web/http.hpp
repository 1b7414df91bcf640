#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

// The study's side of HTTP. Only http_server.cpp knows the library behind it.
namespace querist::study {

struct WebRequest {
  bool is_post = false;
  std::string path;
  /// Those of the address, and of a form.
  std::map<std::string, std::string> fields;
  /// By names in lower case. Repeated ones are joined.
  std::map<std::string, std::string> headers;
  /// The address at the other end of the connection.
  std::string peer;

  /// Both give nothing for a name that is absent.
  [[nodiscard]] std::string field(const std::string& name) const {
    return fields.contains(name) ? fields.at(name) : "";
  }
  [[nodiscard]] std::string header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }
};

struct WebResponse {
  int status = 200;
  std::string type = "text/html; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
};

struct Listener {
  std::string host = "127.0.0.1";
  /// 0 takes any port that is free.
  int port = 8080;
};

/// Answers requests on many threads until the process ends. `on_listening` gets the port.
void serve_http(const Listener& listener, const std::function<WebResponse(const WebRequest&)>& handle,
                const std::function<void(int)>& on_listening);

}  // namespace querist::study
