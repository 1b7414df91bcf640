#include "harness/core/hash.hpp"
#include "metrics/text/unicode.hpp"
#include "suites/common/options.hpp"
#include "suites/common/plain_qa.hpp"
#include "suites/common/predictions.hpp"
#include "suites/common/training.hpp"
#include "suites/register.hpp"

namespace querist {
namespace {

constexpr const char* kTrainingFile = "NQ-open.train.jsonl";

/// The data has no ids, so a task's id is a hash of its question. That stays the same when lines move, and
/// lets predictions join by question.
std::string question_id(const Json& record) { return sha256(trim(record["question"].text())).substr(0, 16); }

std::vector<Task> read_tasks(const Document& document) {
  std::vector<Task> tasks;
  Json::for_each_record(document, [&](const Json& record) {
    const Strings answers = record["answer"].texts();
    if (answers.empty()) {
      record["answer"].fail("expected at least one answer");
    }
    tasks.push_back(plain_task(question_id(record), trim(record["question"].text()), answers));
  });
  return tasks;
}

Predictions read_predictions(const Document& document) {
  Predictions predictions;
  Json::for_each_record(document, [&](const Json& record) {
    const std::string task = record.has("task") ? record["task"].id() : question_id(record);
    if (const Json prediction = record["prediction"]; !prediction.is_null()) {
      add_prediction(predictions, task, plain_answer(prediction), record);
    }
  });
  return predictions;
}

Suite load(DataFiles& files, const Options& /*options*/, const Warn& /*warn*/) {
  Suite suite = plain_suite("nq_open@1", read_tasks(files.read_main()), Normalizer::kNq);
  suite.read_predictions = read_predictions;
  train_on_file(suite, files, kTrainingFile, read_tasks);
  return suite;
}

Download official(const std::string& name, std::string sha256) {
  return {.url =
              "https://raw.githubusercontent.com/google-research-datasets/natural-questions/"
              "fb26a3073b1fe636c97302890a27b491d6530130/nq_open/" +
              name,
          .licence = "NQ-Open (Kwiatkowski et al. 2019; Lee et al. 2019): CC BY-SA 3.0.",
          .files = {{.name = name, .sha256 = std::move(sha256)}}};
}

}  // namespace

SuiteEntry nq_open_suite() {
  return {.listing = {.name = "nq_open",
                      .about = "Search queries with nothing hidden",
                      .options = suite_options("0.05")},
          .splits = {{.name = "dev", .files = {"NQ-open.dev.jsonl"}},
                     {.name = "efficientqa", .files = {"NQ-open.efficientqa.dev.1.1.jsonl"}},
                     {.name = "train", .files = {kTrainingFile}}},
          .downloads = {official("NQ-open.dev.jsonl",
                                 "f15567f38099f3615f5b8a685c0aef449c11ad90d3da3735e8d1b98115b40616"),
                        official("NQ-open.efficientqa.dev.1.1.jsonl",
                                 "0ad45e2fa9fd32d10b3cf08c63e6d22f97ba1a0ce44ea98040f4c18bce7e268d"),
                        official(kTrainingFile, "")},
          .load = load};
}

}  // namespace querist
