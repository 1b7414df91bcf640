#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "harness/core/metric.hpp"
#include "harness/core/random.hpp"
#include "harness/experiment/run_grid.hpp"
#include "harness/store/merge_runs.hpp"
#include "harness/store/run_store.hpp"
#include "harness/store/work_folder.hpp"
#include "tests/support.hpp"

namespace querist {
namespace {

using Catch::Matchers::ContainsSubstring;

GridRequest sample_request() {
  return {.axes = {{"suite", {"ambignq"}},
                   {"split", {"sample"}},
                   {"policy", {"oracle"}},
                   {"user", {"scripted"}},
                   {"judge", {"lexical"}}}};
}

}  // namespace

TEST_CASE("A SPEC is parsed into its kind, its name and its argument") {
  const Spec served("llm:org/qwen:7b@http://127.0.0.1:8000/v1");
  CHECK((served.is_model() && served.name() == "llm" &&
         served.argument() == "org/qwen:7b@http://127.0.0.1:8000/v1"));
  CHECK(served.without_address() == "llm:org/qwen:7b");
  CHECK(Spec::of_model(served.argument()) == Spec::of_model(served.text()));
  const Spec program("exec:curl me@http://host");
  CHECK((program.is_plugin() && program.without_address() == program.text()));
  CHECK((Spec("native:a.so").is_plugin() && Spec("function:f").is_plugin() &&
         !Spec("predictions:a").is_plugin()));
  CHECK((Spec("llm").kind() == Spec::Kind::kBuiltIn && Spec("voi").argument().empty() && Spec("").empty()));
}

TEST_CASE("Every role has a catalog, and its SPEC survives a manifest") {
  std::vector<std::string_view> visited;
  built_in_catalogs().for_each_role([&](const Role& role, const auto& catalog) {
    visited.push_back(role.name);
    CHECK_FALSE(catalog.entries().empty());
  });
  REQUIRE(visited.size() == kRoles.size());
  Manifest manifest{.task_count = 1};
  for (std::size_t at = 0; const Role& role : kRoles) {
    CHECK(visited[at++] == role.name);
    manifest.settings.*role.spec = "exec:" + std::string(role.name);
  }
  CHECK(parse_manifest({.name = "manifest.json", .text = manifest_json(manifest)}) == manifest);
  manifest.settings.user = "";
  CHECK_THROWS_WITH(parse_manifest({.name = "manifest.json", .text = manifest_json(manifest)}),
                    ContainsSubstring("user"));
}

TEST_CASE("Each metric is declared once, and a slice has its metric's traits") {
  std::set<std::string> names;
  for (const MetricListing& metric : list_metrics()) {
    CAPTURE(metric.name);
    CHECK(names.insert(metric.name).second);
    const MetricTraits traits = traits_of(metric.name);
    CHECK((is_declared_metric(metric.name) && traits.most == metric.traits.most &&
           traits.least < traits.most && traits.margin > 0));
  }
  CHECK((is_declared_metric("recovery_k40") && is_declared_metric("coqa_f1_ambiguous")));
  CHECK_FALSE((is_declared_metric("recovery_k") || is_declared_metric("bleu_clear") ||
               is_declared_metric("keywords")));
  CHECK((traits_of("question_bleu").most == 100 && !traits_of("ask_fpr").higher_is_better &&
         !traits_of("words").higher_is_better));
}

TEST_CASE("A grid's cells are checked, completed and made distinct before any runs") {
  GridRequest request = sample_request();
  request.axes["ask"] = {"open", "none"};
  request.axes["patience"] = {"patient", "impatient"};
  const Grid grid = grid_of(built_in_catalogs(), request, test::ignore_warning);
  std::vector<std::string> folders;
  std::ranges::transform(grid.cells, std::back_inserter(folders), &Cell::folder);
  // Where nothing is asked, patience makes no difference.
  CHECK(folders == std::vector<std::string>{"ambignq-oracle-open-patient", "ambignq-oracle-open-impatient",
                                            "ambignq-oracle-none"});
  request.axes["patience"].emplace_back("calm");
  CHECK_THROWS_WITH(grid_of(built_in_catalogs(), request, test::ignore_warning), ContainsSubstring("calm"));
}

TEST_CASE("A world needs no policy, and only its own settings move its signature") {
  const auto signature = [](const Settings& settings) { return test::stage_of(settings).manifest.signature; };
  const Manifest released = read_manifest("tests/fixtures/format-1/pacific");
  const Settings same{.suite = "pacific", .patience = "impatient", .split = "sample"};
  CHECK(signature(same) == released.signature);
  CHECK(signature({.suite = "pacific",
                   .policy = "baseline",
                   .patience = "impatient",
                   .split = "sample",
                   .limit = 2}) == released.signature);
  CHECK(signature({.suite = "pacific", .patience = "impatient", .split = "sample", .seed = 1}) !=
        released.signature);
}

TEST_CASE("Shards of any count merge into the very bytes of the whole run") {
  const test::Scratch scratch;
  const Catalogs catalogs = built_in_catalogs();
  RunRequest request{sample_request()};
  request.axes["patience"] = {"impatient"};
  request.axes["repeats"] = {"2"};
  request.out = scratch.path() / "whole";
  run_grid(catalogs, request, {});
  Random random("shards");
  for (const char* name : {"first", "second"}) {
    MergeRequest merge{.out = scratch.path() / name};
    const std::size_t count = 2 + random.below(5);
    for (std::size_t index = 0; index < count; ++index) {
      request.shard = Shard{index, count}.text();
      request.out = merge.shards.emplace_back(merge.out + std::to_string(index));
      run_grid(catalogs, request, {});
    }
    CHECK(merge_runs(merge, test::ignore_warning).results.are_complete());
    CHECK(read_bytes(scratch.path() / name / kEpisodesFile) ==
          read_bytes(scratch.path() / "whole" / kEpisodesFile));
  }
}

TEST_CASE("A dry run counts a model's calls, and writes nothing") {
  const test::Scratch scratch;
  RunRequest request{sample_request()};
  request.axes["policy"] = {"llm:m@http://127.0.0.1:1/v1"};
  request.axes["ask"] = {"none"};
  request.axes["limit"] = {"3"};
  request.options = {"policy.max_tokens=100", "policy.input_price=0", "policy.output_price=10"};
  request.out = scratch.path() / "run";
  const models::Usage usage = dry_run_grid(built_in_catalogs(), request, {}).runs.at(0).usage.at("policy");
  CHECK((usage.calls == 3 && usage.tokens->output == 300 && std::abs(*usage.cost - 0.003) < 1e-12));
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE("A work folder has one holder, and keeps or renews its record as the claim says") {
  const test::Scratch scratch;
  const std::filesystem::path record = scratch.path() / "record";
  const auto claim = [](const std::string& text, bool keeps) -> FolderClaim {
    return {.in_use = "busy", .record_name = "record", .record = text, .resume = [keeps](const auto&) {
              return keeps;
            }};
  };
  FolderClaim refused = claim("first", true);
  refused.check_unused = [] { throw InputError("foreign"); };
  CHECK_THROWS_WITH(WorkFolder(scratch.path(), refused), "foreign");
  CHECK(std::filesystem::is_empty(scratch.path()));
  {
    const WorkFolder held(scratch.path(), claim("first", true));
    CHECK_THROWS_WITH(WorkFolder(scratch.path(), claim("second", false)), ContainsSubstring("busy"));
  }
  for (const auto& [keeps, wanted] : {std::pair{true, "first"}, {false, "second"}}) {
    const WorkFolder held(scratch.path(), claim("second", keeps));
    CHECK(read_bytes(record) == wanted);
  }
}

}  // namespace querist
