#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "include/querist/errors.hpp"

namespace querist {

/// A disk or a quota is full.
struct NoRoom : InputError {
  using InputError::InputError;
};

/// This machine lacks a sound copy of a pretrained encoder, which says nothing about the user's input.
struct NoEncoder : InputError {
  using InputError::InputError;
};

/// A policy's own failure. Its episode scores 0.
struct PolicyError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Warn = std::function<void(const std::string&)>;

/// Takes text for a run's log, from any thread.
using Log = std::function<void(std::string_view)>;

/// The position of `name` among `valid`. Otherwise throws an InputError that lists them.
std::size_t choose(std::string_view kind, std::string_view name, std::span<const std::string_view> valid);
std::size_t choose(std::string_view kind, std::string_view name, std::span<const std::string> valid);

/// The enumerator of that name, where `names` follows the order of the enumerators.
template <typename Enum>
Enum choose_enum(std::string_view kind, std::string_view name, std::span<const std::string_view> names) {
  return static_cast<Enum>(choose(kind, name, names));
}

/// Users' text as one word of a shell command.
std::string shell_quoted(const std::string& text);

/// Users' text as it can stand in a message: quoted, on one line, and cut when long.
std::string quote(std::string_view text);

}  // namespace querist
