// libFuzzer's targets, one for each parser of ours. $QUERIST_FUZZ names one, and with none they are listed.
// A refusal of the input is fine; any other exception, a sanitizer's report or a hang is a finding.
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/episode/fingerprint.hpp"
#include "harness/episode/play.hpp"
#include "harness/experiment/experiment.hpp"
#include "harness/experiment/stage.hpp"
#include "harness/io/files.hpp"
#include "harness/io/json.hpp"
#include "harness/io/safetensors_header.hpp"
#include "harness/io/surrogates.hpp"
#include "harness/models/policy_chat.hpp"
#include "harness/models/providers/server_error.hpp"
#include "harness/models/reasoning.hpp"
#include "harness/plugin/env_server.hpp"
#include "harness/plugin/protocol.hpp"
#include "harness/replies/read_move.hpp"
#include "harness/store/episode_lines.hpp"
#include "harness/store/summary.hpp"
#include "library/built_in.hpp"
#include "metrics/answers/overlap.hpp"
#include "metrics/text/bleu.hpp"
#include "metrics/text/rouge.hpp"
#include "policies/neural/jinja/lexer.hpp"
#include "policies/neural/jinja/template.hpp"
#include "policies/neural/text/tokenizer.hpp"
#include "results/regress/formula.hpp"
#include "results/regress/frame.hpp"
#include "simulators/semantic/assertions.hpp"
#include "simulators/semantic/passages.hpp"
#include "simulators/semantic/refusals.hpp"
#include "study/web/html.hpp"
#include "study/web/visitor.hpp"
#include "suites/register.hpp"

namespace querist {
namespace {

struct Target {
  Strings seeds;
  std::function<void(const std::string&)> read;
};

void ignore(const std::string& /*warning*/) {}

Document document_of(const std::string& bytes) { return make_document("input", bytes, "windows-1252"); }

Stage sample_stage(const std::string& suite, const std::string& policy = "oracle") {
  const Catalogs catalogs = built_in_catalogs();
  return make_stage(
      catalogs,
      complete(catalogs,
               {.suite = suite, .policy = policy, .user = "scripted", .judge = "lexical", .split = "sample"}),
      ignore);
}

std::vector<World> sample_worlds() {
  std::vector<World> worlds;
  for (const Catalogs catalogs = built_in_catalogs(); const SuiteEntry& entry : catalogs.suites.entries()) {
    worlds.push_back(sample_stage(entry.listing.name).world);
  }
  return worlds;
}

/// A target's first byte chooses among several readers.
std::size_t choice_in(const std::string& input, std::size_t count) {
  return static_cast<unsigned char>(input.front()) % count;
}

/// Seeds that are small make for many more runs.
std::string shortened(std::string_view file) {
  nlohmann::json value = nlohmann::json::parse(file, nullptr, false);
  if (value.is_discarded()) {
    return std::string(file.substr(0, file.rfind('\n', 3000) + 1));
  }
  if (value.contains("topic_id")) {
    // Qulac is a table by columns.
    for (nlohmann::json& column : value) {
      column = {{"0", column.front()}};
    }
    return value.dump();
  }
  nlohmann::json& records = value.is_array() ? value : value[value.contains("data") ? "data" : "Data"];
  records = nlohmann::json::array({records.front(), records.back()});
  return value.dump();
}

Target suite_files() {
  Target target;
  for (const BundledFile& file : bundled_samples()) {
    target.seeds.push_back(static_cast<char>(target.seeds.size()) + shortened(file.bytes));
  }
  World base = sample_stage("custom").world;
  base.suite = {};
  target.read = [catalogs = std::make_shared<Catalogs>(built_in_catalogs()), base](const std::string& input) {
    std::vector bundle(bundled_samples().begin(), bundled_samples().end());
    BundledFile& file = bundle[choice_in(input, bundle.size())];
    file.bytes = std::string_view(input).substr(1);
    const std::string name(file.name.substr(0, file.name.find('/')));
    const SuiteEntry& entry = catalogs->suites.find(name);
    DataFiles files({.suite = name, .split = "sample"}, entry.splits, bundle);
    World world = base;
    world.suite = entry.load(files, Options("suite", entry.listing.options, {}), ignore);
    data_fingerprint(world.suite);
    const Player oracle = make_player(*catalogs, {.policy = "oracle"}, {.world = world, .warn = ignore});
    for (const Task& task :
         std::span(world.suite.tasks).first(std::min<std::size_t>(3, world.suite.tasks.size()))) {
      play(world, oracle, task, 0);
    }
  };
  return target;
}

Target predictions() {
  Target target{.read = [worlds = sample_worlds()](const std::string& input) {
    worlds[choice_in(input, worlds.size())].suite.read_predictions(document_of(input.substr(1)));
  }};
  for (char suite = 0; suite < 12; ++suite) {
    for (const char* seed :
         {R"({"a": [["715", 2.5], "thousand"], "b": "x"})", R"({"a": [{"question": "?", "answer": "1"}]})",
          R"([{"id": "a", "turn_id": 3, "answer": "x"}])", R"({"question": "q", "prediction": ["a"]})",
          R"({"id": 1, "prediction": {"Favorite genre": "Drama"}})"}) {
      target.seeds.push_back(suite + std::string(seed));
    }
  }
  return target;
}

/// The users, the judge and the scorers read whatever a policy writes.
Target moves() {
  Target target{.read = [worlds = sample_worlds()](const std::string& input) {
    const World& world = worlds[choice_in(input, worlds.size())];
    const Player player{.act = [&](const Environment& environment) {
      const bool asks = environment.view().may_ask && environment.view().dialogue.empty();
      return asks ? Move::ask(input.substr(1)) : Move::answer(input.substr(1));
    }};
    episode_line(play(world, player, world.suite.tasks[input.size() % world.suite.tasks.size()], 0));
  }};
  for (char suite = 0; suite < 12; ++suite) {
    for (const char* seed :
         {"What colour isn't the cat's hat?", R"(["$(1,234.5) million", "-3e2%"])",
          "Favorite genre: Sci-Fi\n- **Favorite decade**: 1990s", R"({"Rating style": "harsh"})"}) {
      target.seeds.push_back(suite + std::string(seed));
    }
  }
  return target;
}

void read_texts(const std::string& input) {
  const Strings texts = split(input, "|");
  for (std::size_t tokenizer = 0; tokenizer < kBleuTokenizerNames.size(); ++tokenizer) {
    bleu(bleu_statistics(input, texts, {.tokenizer = static_cast<BleuTokenizer>(tokenizer)}));
  }
  for (const bool rich : {false, true}) {
    rouge_1_2_l(input, texts, {.stem = rich, .unicode = rich});
    rouge(Rouge::kLsum, input, texts, {.stem = rich, .unicode = rich});
  }
  coqa_f1(input, texts);
}

void read_table(const std::string& input) {
  const Frame frame(document_of(input), {"y", "group"}, Strings{"y != 3"}, ignore);
  std::ignore = frame.levels("group");
  std::ignore = frame.numbers("y");
}

Target run_files() {
  Stage stage = sample_stage("pacific");
  stage.manifest.task_count = 1;
  const Player oracle =
      make_player(built_in_catalogs(), {.policy = "oracle"}, {.world = stage.world, .warn = ignore});
  return {.seeds = {"0" + manifest_json(stage.manifest),
                    "1" + episode_line(play(stage.world, oracle, stage.world.suite.tasks[0], 0)) +
                        episode_line(play(stage.world, oracle, stage.world.suite.tasks.back(), 0))},
          .read = [](const std::string& input) {
            if (choice_in(input, 2) == 0) {
              episode_count(parse_manifest(document_of(input.substr(1))));
            } else {
              std::vector<Episode> episodes;
              document_of(input.substr(1)).for_each_line([&](std::string_view text, std::size_t line) {
                episodes.push_back(parse_episode(text, "input", line));
              });
              summary_json(summarize_scores(EpisodeTable(episodes)));
            }
          }};
}

void read_reply(const std::string& input) {
  const View view{.may_ask = input.size() % 2 == 0};
  models::parse_chat_reply(input);
  models::parse_tokens(input);
  without_lone_surrogates(input);
  models::error_in({.status = 200, .body = input});
  models::json_in(input);
  plugins::parse_hello(input);
  const std::optional<plugins::Response> response = plugins::parse_response(input);
  std::ignore = response ? response->move(view) : replies::read_move(models::without_reasoning(input), view);
}

Target env_requests() {
  return {.seeds = {R"({"type": "hello", "protocol": 1, "messages": true}
{"type": "reset", "id": 1, "task": 0, "repeat": 0, "n": 2}
{"type": "step", "id": 2, "episode": 1, "ask": "Which?"}
{"type": "step", "id": 3, "episode": 1, "text": "ANSWER: x"}
{"type": "close", "id": 4, "episode": 0})"},
          .read = [stage = sample_stage("ambignq"),
                   prompt = models::PromptFile("policy", "")](const std::string& input) {
            EnvServer server(stage, {0, 1, 2}, prompt);
            for (const std::string& line : split(input, "\n")) {
              // One kind of request writes into the folder that it names.
              if (const std::optional<Json> request = Json::try_parse(line);
                  !request || !request->has("folder")) {
                server.accept(line).reply();
              }
            }
          }};
}

void read_prompt(const std::string& input) {
  const std::string path = environment_variable("QUERIST_FUZZ_SCRATCH").value();
  std::ofstream(path) << input;
  models::policy_messages(models::PromptFile("policy", path), {.may_ask = true});
}

void read_weights(const std::string& input) {
  const std::string path = environment_variable("QUERIST_FUZZ_SCRATCH").value();
  std::ofstream(path) << input;
  read_safetensors_header(path);
}

std::string safetensors_file(const std::string& header) {
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + "data";
}

/// The parts of the semantic user and judge that need no encoder.
void read_turn(const std::string& input) {
  const std::string text = encode(decode(input));
  for (const semantic::Question& question :
       semantic::separate_questions(semantic::read_question(text, true))) {
    semantic::refusal_of(question, {.request = "What is the wall?"});
    semantic::parts_of(question);
    semantic::gist_of(question.text);
  }
  const std::string asserted = semantic::asserted_text(text);
  semantic::passages_of(asserted, words_of(asserted));
}

void read_template(const std::string& input) {
  try {
    neural::jinja::parse_template(input)(neural::jinja::Value::parse(
        R"({"messages": [{"role": "system", "content": "a b"}, {"role": "user", "content": "é"}], "n": 3})"));
  } catch (const neural::jinja::TemplateError& error) {
    throw InputError(error.what());
  }
}

Target tokenizers() {
  nlohmann::json file =
      nlohmann::json::parse(R"({"added_tokens": [{"id": 257, "content": "<s>", "special": true}],
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "use_regex": true},
    "decoder": {"type": "ByteLevel"}, "model": {"type": "BPE", "vocab": {"ab": 256}, "merges": ["a b"]}})");
  for (char32_t byte = 0, moved = 256; byte < 256; ++byte) {
    const bool is_printable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    file["model"]["vocab"][encode(std::u32string(1, is_printable ? byte : moved++))] = static_cast<int>(byte);
  }
  return {.seeds = {file.dump()}, .read = [](const std::string& input) {
            const neural::Tokenizer tokenizer(document_of(input));
            std::ignore = tokenizer.decode(tokenizer.encode_from_start("ab <s>é 12\n"));
          }};
}

Target study_files() {
  return {
      .seeds = {"title = 'a'\nrounds = 2\nsuite = 'docci'\narms = [{name = 'a', policy = 'baseline'}]\n"
                "screening = [{question = 'b', choices = ['c', 'd'], accept = 'c'}]\ncompletion.code = 'A'\n"
                "limits.participants = 3\ntexts = {consent = \"# a\\n- b\\nc\", instructions = 'd'}\n"},
      .read = [catalogs = std::make_shared<Catalogs>(built_in_catalogs())](const std::string& input) {
        // A checkpoint would be looked for on the disk, or downloaded.
        if (!contains(input, "llm")) {
          study::prose_html(study::parse_study(*catalogs, document_of(input), ignore).texts.at("consent"));
        }
      }};
}

void read_web_request(const std::string& input) {
  const study::WebRequest request{
      .fields = {{"step", input}, {"text", input}, {"choice0", input}, {"PROLIFIC_PID", input}},
      .headers = {{"cookie", input}, {"authorization", input}, {"x-forwarded-for", input}},
      .peer = "::1"};
  study::key_in(request, "a");
  study::password_in(request);
  study::address_of(request, {});
  study::prolific_ids_in(request);
  study::lines_html(study::submission_in(request, {.screening = {{.choices = {"Yes"}}}}).text);
}

std::map<std::string, std::function<Target()>> targets() {
  const auto plain = [](const Strings& seeds, void (*read)(const std::string&)) {
    return [=] { return Target{.seeds = seeds, .read = read}; };
  };
  return {
      {"suites", suite_files},
      {"predictions", predictions},
      {"moves", moves},
      {"runs", run_files},
      {"env", env_requests},
      {"tokenizers", tokenizers},
      {"studies", study_files},
      {"visitors", plain({"Basic YTpi", "b=c; a=" + std::string(64, '0'), "0"}, read_web_request)},
      {"texts", plain({"It's 3-4, &lt;1,000.5..5|dying skies\ngenerously 你好|İ"}, read_texts)},
      {"tables", plain({"y,group\n1,a\n\"2\",\"b\"\"\"\n", "Title\r\nY;Group\r\n1,5;\xE9\r\n", "\xFF\xFEy"},
                       read_table)},
      {"replies",
       plain({R"({"choices": [{"message": {"content": "<think>a</think>ASK: b?"}, "finish_reason": "length"}],
                            "usage": {"prompt_tokens": 1, "completion_tokens": 2}})",
              R"({"type": "hello", "protocol": 1, "name": "a", "concurrency": 2})",
              R"({"id": 1, "error": "a", "kind": "outage"})", "**ANSWER:** <answer>a</answer>"},
             read_reply)},
      {"weights",
       plain(
           {safetensors_file(
               R"({"a": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}, "__metadata__": {"b": "c"}})")},
           read_weights)},
      {"turns",
       plain({"Thanks! 1. **Wall:** What colour is it (e.g., pink or blue), and is there a cat? Avoid dogs."},
             read_turn)},
      {"prompts", plain({models::built_in_prompt("policy")}, read_prompt)},
      {"templates",
       plain({"{%- set s = namespace(a=1) %}{% for m in messages[::-1] if m.role != 'x' %}{{ m['content']"
              ".split(' ')[-1] | trim ~ loop.index0 * n % 2 }}{% if not loop.last and m is defined %}a"
              "{% elif 'a' in m.role %}{{ m | tojson }}{% else %}{# c #}{% endif -%}{% endfor %}"},
             read_template)},
      {"formulas", plain({"y ~ x + (a + b)*factor(c):`d e` - 1 | f"},
                         [](const std::string& input) { std::ignore = parse_formula(input).columns(); })},
      {"experiments",
       plain({"suite = ['a', 'b']\npolicy = '${A:-c}'\nlimit = 3\nset.a.b = [1.5, true]\n[[exclude]]\nask = "
              "'none'\n"
              "[suites.a]\ntag = ['x=1']\n[slurm]\nsetup = ['a']\nmerge.mem = 1\n"},
             [](const std::string& input) { expand(parse_experiment(document_of(input)), {}); })},
  };
}

Target chosen_target() {
  const auto all = targets();
  const auto found = all.find(environment_variable("QUERIST_FUZZ").value_or(""));
  if (found == all.end()) {
    for (const auto& [name, make] : all) {
      fmt::println("{}", name);
    }
    std::exit(0);
  }
  Target target = found->second();
  if (const std::optional<std::string> corpus = environment_variable("QUERIST_FUZZ_CORPUS")) {
    for (std::size_t at = 0; at < target.seeds.size(); ++at) {
      write_atomically(make_folder(*corpus) / fmt::format("seed{}", at), target.seeds[at]);
    }
  }
  return target;
}

const Target& the_target() {
  static const Target kTarget = chosen_target();
  return kTarget;
}

}  // namespace
}  // namespace querist

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  querist::the_target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try {
    querist::the_target().read(size == 0 ? " " : std::string(bytes, size));
  } catch (const querist::InputError&) {
    return 0;
  } catch (const querist::PolicyError&) {
    return 0;
  } catch (const querist::Outage&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
