#include "simulators/validation/human_questions.hpp"

#include <algorithm>

#include "harness/core/random.hpp"
#include "harness/io/json.hpp"
#include "harness/text/words.hpp"
#include "metrics/stats/agreement.hpp"
#include "metrics/stats/confusion.hpp"
#include "metrics/text/unicode.hpp"

namespace querist::validation {
namespace {

/// Polite openings to put before a question. They are model-written.
constexpr auto kPrefaces = std::to_array<std::string_view>({
    "Thanks for your question. ",
    "I'd be happy to help with that! ",
    "Just to make sure I understand, ",
    "Your request could be read in several ways, and I want to give you the most accurate answer. ",
    "Good question! May I ask one quick thing first? ",
    "There are a few possibilities here. ",
    "Before I answer: ",
});

double draws_intent(const World& world, const Task& task, const std::string& question) {
  return share_told(task, converse(world, task, {question}));
}

bool begins_with(const std::string& reply, std::string_view word) {
  const Words words = words_of(reply);
  return !words.empty() && words.front().text == word;
}

bool says_yes(const World& world, const Task& task, const std::string& question) {
  return begins_with(converse(world, task, {question}).dialogue.front().reply, "yes");
}

struct Qulac {
  /// One task for each facet of a topic.
  std::vector<Task> tasks;
  /// By the task's id, each question with whether the person said yes.
  std::map<std::string, std::vector<std::pair<std::string, bool>>> answered;
};

Qulac read_qulac(const Document& document) {
  const Json table = Json::parse(document);
  Qulac qulac;
  std::map<std::string, Task> facets;
  for (const auto& [row, answer] : table["answer"].members()) {
    const std::string id = table["topic_facet_id"][row].id();
    const std::string facet = replace_all(table["facet_desc"][row].text(), "\\", "");
    facets.try_emplace(id, Task{.id = id,
                                .cluster = table["topic_id"][row].id(),
                                .prompt = {.request = table["topic"][row].text()},
                                .intents = {{.description = facet, .details = {{.text = facet}}}},
                                .ambiguous = true});
    if (begins_with(answer.text(), "yes") || begins_with(answer.text(), "no")) {
      qulac.answered[id].emplace_back(table["question"][row].text(), begins_with(answer.text(), "yes"));
    }
  }
  for (auto [id, task] : facets) {
    for (const auto& [other, sibling] : facets) {
      if (sibling.cluster == task.cluster && other != id) {
        task.intents.front().alternatives.push_back(sibling.intents.front().description);
      }
    }
    if (qulac.answered.contains(id)) {
      qulac.tasks.push_back(std::move(task));
    }
  }
  return qulac;
}

}  // namespace

Questions reference_questions(const std::vector<Task>& tasks) {
  Questions questions;
  for (const Task& task : tasks) {
    if (!task.reference_questions.empty()) {
      questions[task.id] = task.reference_questions;
    }
  }
  return questions;
}

Questions read_second_annotation(const Document& document) {
  Questions questions;
  for (const Json& item : Json::parse(document)["data"].items()) {
    if (item["ambiguity"].text() == "ambiguous") {
      questions[item["id"].id()] = {item["clarification_turn_2"]["question"].text()};
    }
  }
  return questions;
}

Findings acceptance(const TrialRunner& runner, const World& world, const std::string& source,
                    const Questions& questions) {
  constexpr std::size_t kOtherTasks = 10;
  std::vector<Task> asked;
  std::ranges::copy_if(world.suite.tasks, std::back_inserter(asked),
                       [&](const Task& task) { return questions.contains(task.id); });
  const std::vector<const Task*> tasks = runner.choose(asked);
  const Sample own = runner.run(world, tasks, [&](std::size_t at) {
    std::vector<std::vector<double>> rows;
    for (const std::string& question : questions.at(tasks[at]->id)) {
      std::vector<double>& row = rows.emplace_back(1, draws_intent(world, *tasks[at], question));
      for (const std::string_view preface : kPrefaces) {
        row.push_back(draws_intent(world, *tasks[at], std::string(preface) + question));
      }
    }
    return rows;
  });
  Findings prefaced;
  for (std::size_t at = 0; at < kPrefaces.size(); ++at) {
    prefaced.push_back(own.mean(source, "accepted after the worst preface", at + 1));
    prefaced.back().note = trim(kPrefaces.at(at));
  }
  const Sample others = runner.run(world, tasks, [&](std::size_t at) {
    std::vector<const Task*> strangers = tasks;
    std::erase_if(strangers, [&](const Task* other) { return other->cluster == tasks[at]->cluster; });
    Random random("other tasks:" + tasks[at]->id);
    std::vector<std::vector<double>> rows;
    while (!strangers.empty() && rows.size() < kOtherTasks) {
      rows.push_back({draws_intent(world, *tasks[at],
                                   questions.at(strangers[random.below(strangers.size())]->id).front())});
    }
    return rows;
  });
  return {own.mean(source, "accepted"),
          std::ranges::min(prefaced, {}, [](const Finding& some) { return some.estimate.value; }),
          others.mean(source, "accepted on other tasks")};
}

Finding reworded_acceptance(const TrialRunner& runner, const World& world) {
  constexpr auto kRewordings = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{" kind of", " category of"},
       {" type of", " category of"},
       {"Which year", "For what fiscal year"},
       {"Which period", "What time frame"},
       {"Which region", "Which part of the world"},
       {"are you asking about", "did you have in mind"}});
  const std::vector<const Task*> tasks = runner.choose(world.suite.tasks);
  const Sample sample = runner.run(world, tasks, [&](std::size_t at) {
    std::string question = tasks[at]->intents.front().details.front().question;
    for (const auto& [from, to] : kRewordings) {
      question = replace_all(question, from, to);
    }
    return std::vector<std::vector<double>>{{draws_intent(world, *tasks[at], question)}};
  });
  return sample.mean("PACIFIC, reworded", "accepted");
}

Finding proposed_readings(const TrialRunner& runner, const World& world) {
  const std::vector<const Task*> tasks = runner.choose(world.suite.tasks);
  const Sample sample = runner.run(world, tasks, [&](std::size_t at) {
    const Task& task = *tasks[at];
    const Intent& own = task.intents.at(converse(world, task, {}).intent);
    // The other annotators' readings may be the same one in other words.
    const auto rival = std::ranges::find_if(task.intents, [&](const Intent& other) {
      return other.alternatives == own.alternatives && other.description != own.description;
    });
    std::vector<std::vector<double>> cells;
    for (const Intent* proposed :
         rival == task.intents.end() ? std::vector<const Intent*>{} : std::vector{&own, &*rival}) {
      cells.push_back(
          confusion(says_yes(world, task, "Do you mean: " + proposed->description), proposed == &own));
    }
    return cells;
  });
  return sample.formula("AmbigNQ, a reading proposed", "kappa of yes against any other reply", cohens_kappa);
}

Finding proposed_replies(const TrialRunner& runner, const World& world) {
  const std::vector<const Task*> tasks = runner.choose(world.suite.tasks);
  const auto reply_of = [](const Task* task) { return task->intents.front().details.front().text; };
  const Sample sample = runner.run(world, tasks, [&](std::size_t at) {
    const auto rival = std::ranges::find_if(tasks, [&](const Task* other) {
      return other->cluster == tasks[at]->cluster &&
             !std::ranges::includes(content_stems(tasks[at]->intents.front().description),
                                    content_stems(reply_of(other)));
    });
    std::vector<std::vector<double>> cells;
    for (const Task* proposed :
         rival == tasks.end() ? std::vector<const Task*>{} : std::vector{tasks[at], *rival}) {
      const std::string reply = reply_of(proposed);
      cells.push_back(
          confusion(says_yes(world, *tasks[at],
                             "Do you mean " + reply.substr(0, reply.find_last_not_of(". ") + 1) + "?"),
                    proposed == tasks[at]));
    }
    return cells;
  });
  return sample.formula("PACIFIC, a reply proposed", "kappa of yes against any other reply", cohens_kappa);
}

Findings yes_and_no(const TrialRunner& runner, const World& world, const Document& qulac) {
  const Qulac labels = read_qulac(qulac);
  const std::vector<const Task*> tasks = runner.choose(labels.tasks);
  const Sample sample = runner.run(world, tasks, [&](std::size_t at) {
    std::vector<std::vector<double>> cells;
    for (const auto& [question, is_yes] : labels.answered.at(tasks[at]->id)) {
      cells.push_back(confusion(says_yes(world, *tasks[at], question), is_yes));
    }
    return cells;
  });
  return {sample.formula("Qulac", "kappa of yes against any other reply", cohens_kappa)};
}

}  // namespace querist::validation
