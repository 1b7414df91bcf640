#pragma once

#include <optional>
#include <string>
#include <vector>

#include "study/web/background.hpp"
#include "study/web/http.hpp"
#include "study/web/pages.hpp"
#include "study/web/rate_limit.hpp"

namespace querist::study {

/// A study's web site. A participant is known by a secret in a cookie, and every page of theirs is at "/", so
/// no address names a session. A form is answered only once it is on the disk. Safe from many threads.
class Site {
 public:
  /// `proxies` are the addresses, beside loopback, that may say who a request comes from.
  Site(Study& study, std::vector<std::string> proxies, const Warn& warn);

  /// It throws nothing, and tells a browser nothing about a failure.
  WebResponse handle(const WebRequest& request);

 private:
  /// Who sent a request.
  struct Visitor {
    std::string address;
    /// The secret in their cookie, or nothing.
    std::string key;
    /// Set once they have consented.
    std::optional<Session> session;
  };

  WebResponse route(const WebRequest& request);
  WebResponse arrive(const WebRequest& request, const Visitor& visitor);
  WebResponse come_back(const WebRequest& request, const std::string& participant);
  WebResponse consent(const WebRequest& request, const Visitor& visitor);
  WebResponse take_form(const WebRequest& request, const Visitor& visitor);
  WebResponse progress(const WebRequest& request);
  [[nodiscard]] WebResponse picture(const WebRequest& request, const Session& session) const;

  /// Gives a waiting participant's assistant a moment, and returns what they may see then.
  ParticipantView view_after_waiting(Session session, std::chrono::milliseconds longest);
  [[nodiscard]] ParticipantView view_of(const Session& session) const;
  [[nodiscard]] WebResponse problem(int status, const std::string& key,
                                    const std::string& written = "") const;
  WebResponse too_often(const std::string& limit, const std::string& written);

  Study* study_;
  std::vector<std::string> proxies_;
  std::string cookie_;
  std::string researcher_token_;
  RateLimit requests_;
  RateLimit joins_;
  /// Tries to get into the session of a Prolific ID from a new browser.
  RateLimit returns_;
  Background background_;
};

}  // namespace querist::study
