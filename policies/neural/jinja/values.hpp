#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// Jinja's values and what can be done with them. Whatever is not implemented throws a TemplateError that
// names it.
namespace querist::neural::jinja {

using Value = nlohmann::json;
using Values = std::vector<Value>;

Value undefined();
bool is_true(const Value& value);
std::string printed(const Value& value);

/// Evaluates `holder.key` or `holder[key]`.
Value member(const Value& holder, const Value& key);
/// Evaluates `list[start:stop:step]`. A bound that is left out is Jinja's `none`.
Value slice(const Value& list, const Values& bounds);
Value operate(const std::string& symbol, const Value& left, const Value& right);
/// Evaluates the test `value is name`.
bool passes(const std::string& name, const Value& value);
/// Applies a filter, named as in "|trim", or a method, named as in ".strip".
Value apply(const std::string& name, const Value& value, const Values& arguments);

}  // namespace querist::neural::jinja
