#pragma once

#include <string>
#include <vector>

#include "study/flow.hpp"
#include "study/web/http.hpp"

// Reads who a request comes from, and what it says. Nothing in a request is trusted to be well formed.
namespace querist::study {

/// A new secret for a browser's cookie.
std::string new_key();
/// The key in the cookie of that name, or nothing.
std::string key_in(const WebRequest& request, const std::string& cookie);
/// The value of a Set-Cookie header.
std::string cookie_with(const WebRequest& request, const std::string& cookie, const std::string& key);
/// What the forms of the browser that holds this key must carry.
std::string form_token(const std::string& key);

/// Compares secrets in a time that says nothing about where they differ.
bool is_same_secret(const std::string& one, const std::string& other);
/// The password of HTTP's basic authentication, or nothing.
std::string password_in(const WebRequest& request);

/// The client's address. Behind a proxy on loopback, or at one of these addresses, it is the one that the
/// proxy has added last to X-Forwarded-For.
std::string address_of(const WebRequest& request, const std::vector<std::string>& proxies);

/// An id that is not well formed, such as a placeholder that was never filled in, is left empty.
ProlificIds prolific_ids_in(const WebRequest& request);

Submission submission_in(const WebRequest& request, const StudyFile& file);

}  // namespace querist::study
