#include "harness/models/doctor.hpp"

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"

namespace querist {
namespace {

struct DoctorArguments {
  std::string model;
  std::vector<std::string> options;
  bool json = false;
};

Exit doctor_command(const DoctorArguments& arguments) {
  OptionValues options;
  for (const auto& [axis, values] : given_flags({}, arguments.options)) {
    options[axis.substr(axis.rfind('.') + 1)] = values.back();
  }
  JsonOutput json = JsonOutput::object();
  std::vector<Strings> rows;
  for (const auto& [name, holds, about] : models::examine_server(arguments.model, options, make_warner())) {
    json[name] = holds;
    rows.push_back({name, holds ? "yes" : "no", about});
  }
  print(arguments.json ? pretty(json) : aligned(rows));
  return Exit::kDone;
}

}  // namespace

void add_doctor(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(parent,
                                      {"doctor", "Tries what a model's server really supports",
                                       "querist doctor qwen@http://127.0.0.1:8000/v1"},
                                      doctor_command, status);
  app.add_option("model", arguments.model, "NAME@URL")->required();
  add_repeatable(app, "--set", arguments.options, "OPTION=VALUE, such as api_key_env=MY_KEY");
}

}  // namespace querist
