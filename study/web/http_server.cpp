// A reply of the longest kind takes 48,000 bytes in a form. The rest is room to tell its writer, on a page,
// that a longer one is too long.
#define CPPHTTPLIB_FORM_URL_ENCODED_PAYLOAD_MAX_LENGTH 262144
// Prolific sends a study's participants within seconds of each other.
#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#include <fmt/format.h>
#include <httplib.h>

#include "harness/core/errors.hpp"
#include "metrics/text/unicode.hpp"
#include "study/web/http.hpp"

namespace querist::study {
namespace {

WebRequest plain_request(const httplib::Request& request) {
  WebRequest plain{.is_post = request.method == "POST",
                   .path = request.path,
                   .fields = {request.params.begin(), request.params.end()},
                   .peer = request.remote_addr};
  for (const auto& [name, value] : request.headers) {
    std::string& joined = plain.headers[lower(name)];
    const char* separator = lower(name) == "cookie" ? "; " : ", ";
    joined += (joined.empty() ? "" : separator) + value;
  }
  return plain;
}

}  // namespace

void serve_http(const Listener& listener, const std::function<WebResponse(const WebRequest&)>& handle,
                const std::function<void(int)>& on_listening) {
  // Each open connection takes a thread, which mostly waits.
  constexpr std::size_t kUsualThreads = 64;
  constexpr std::size_t kMostThreads = 1024;
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kUsualThreads, kMostThreads, kMostThreads); };
  server.set_payload_max_length(CPPHTTPLIB_FORM_URL_ENCODED_PAYLOAD_MAX_LENGTH);
  server.set_keep_alive_timeout(2).set_tcp_nodelay(true);
  // The library's default, SO_REUSEPORT, would let two studies share a port, and split its visitors.
  server.set_socket_options(
      [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  const auto answer = [&](const httplib::Request& request, httplib::Response& response) {
    WebResponse plain = handle(plain_request(request));
    response.status = plain.status;
    response.headers.insert(plain.headers.begin(), plain.headers.end());
    response.set_content(std::move(plain.body), plain.type);
  };
  // The library's patterns recurse on each letter, so a long path must not reach one.
  constexpr const char* kShortPath = "/.{0,64}";
  server.Get(kShortPath, answer).Post(kShortPath, answer);
  const int port = listener.port == 0 ? server.bind_to_any_port(listener.host) : listener.port;
  if (port < 0 || (listener.port != 0 && !server.bind_to_port(listener.host, port))) {
    throw InputError(
        fmt::format("cannot listen on {} at port {}: the port is taken, or the address is not this "
                    "machine's; see --host and --port",
                    listener.host, listener.port));
  }
  on_listening(port);
  server.listen_after_bind();
  throw Interrupted("the system refused the server any more connections");
}

}  // namespace querist::study
