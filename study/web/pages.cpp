#include "study/web/pages.hpp"

#include <fmt/format.h>

#include "metrics/text/unicode.hpp"
#include "results/table.hpp"
#include "study/web/html.hpp"

namespace querist::study {
namespace {

std::string hidden_field(const std::string& name, const std::string& value) {
  return fmt::format(R"(<input type="hidden" name="{}" value="{}">)"
                     "\n",
                     name, xml_text(value));
}

/// A block of what a participant, a model or a data set wrote.
std::string written_html(const std::string& text) {
  return fmt::format(R"(<p class="written" dir="auto">{}</p>)"
                     "\n",
                     lines_html(text));
}

/// Writes one page, in the words of a study's texts.
class PageWriter {
 public:
  PageWriter(const StudyFile& file, FormState form, ParticipantView view = {})
      : file_(&file), form_(std::move(form)), view_(std::move(view)) {}

  [[nodiscard]] std::string consent(const ProlificIds& prolific) const {
    const bool asks_id = form_.problem == "bad_id" || (file_->needs_id && prolific.participant.empty());
    const std::string id =
        asks_id ? fmt::format(R"(<label for="id">{}</label>)"
                              R"(<input id="id" name="PROLIFIC_PID" value="{}" autocomplete="off"{}>)"
                              "\n",
                              words("id_label"), xml_text(prolific.participant), invalid_mark())
                : hidden_field("PROLIFIC_PID", prolific.participant);
    return page(
        text("consent_heading"),
        prose("consent") + form("consent", id + hidden_field("STUDY_ID", prolific.study) +
                                               hidden_field("SESSION_ID", prolific.session) +
                                               buttons(button("send", "agree") + button("stop", "decline"))));
  }

  [[nodiscard]] std::string session() const {
    switch (view_.screen) {
      case Screen::kScreening:
        return page(text("screening_heading"), form(screening() + buttons(button("send", "continue"))));
      case Screen::kInstructions:
        return page(text("instructions_heading"),
                    prose("instructions") + form(buttons(button("send", "start"))));
      case Screen::kFinished:
        return farewell("finished", file_->completion.finished);
      case Screen::kScreenedOut:
        return farewell("screened_out", file_->completion.screened_out);
      default:
        return page(text("round_heading"),
                    fmt::format("<div class=\"round\">\n{}<div class=\"card\">\n{}{}{}</div>\n</div>\n",
                                file_->design == Design::kImage ? picture("target") : briefing(), alert(),
                                turn(), dialogue()));
    }
  }

  [[nodiscard]] std::string farewell(const std::string& key, const std::string& code) const {
    std::string html = prose(key);
    if (!code.empty()) {
      html += fmt::format("<p>{}: <strong id=\"code\">{}</strong></p>\n", words("code"), xml_text(code));
    }
    if (const std::string address = return_address(file_->completion, code); !address.empty()) {
      html +=
          buttons(fmt::format(R"(<a class="button" href="{}">{}</a>)", xml_text(address), words("return")));
    }
    return page(text("finished_heading"), html);
  }

  [[nodiscard]] std::string problem(const std::string& key, const std::string& written) const {
    return page(text("problem_heading"), prose(key) + (written.empty() ? "" : written_html(written)));
  }

 private:
  [[nodiscard]] std::string text(const std::string& key) const {
    std::string filled = file_->texts.at(key);
    for (const auto& [name, number] :
         {std::pair{"{round}", view_.round}, {"{rounds}", file_->rounds}, {"{most}", kLongestText}}) {
      filled = replace_all(filled, name, std::to_string(number));
    }
    return filled;
  }

  [[nodiscard]] std::string words(const std::string& key) const { return xml_text(text(key)); }
  [[nodiscard]] std::string prose(const std::string& key) const { return prose_html(text(key)); }

  /// A screen reader says a new page's title first, so the title has the heading and any problem.
  [[nodiscard]] std::string page(const std::string& heading, const std::string& body) const {
    const bool has_problem = !form_.problem.empty();
    return page_html(
        {.language = file_->language,
         .title = fmt::format("{}{} – {}", has_problem ? text("problem_heading") + ": " : "", heading,
                              file_->title),
         .banner = file_->title,
         .footer =
             view_.participant.empty() ? "" : fmt::format("{}: {}", text("pseudonym"), view_.participant),
         .offline = text("offline")},
        fmt::format("<h1>{}</h1>\n{}{}", xml_text(heading), view_.round == 0 ? alert() : "", body));
  }

  [[nodiscard]] std::string alert() const {
    if (form_.problem.empty()) {
      return "";
    }
    return fmt::format("<div id=\"problem\" role=\"alert\" tabindex=\"-1\" autofocus>{}{}</div>\n",
                       prose(form_.problem), is_to_be_mended() ? "" : written_html(form_.sent.text));
  }

  /// What is new on a page takes the focus, so that a phone scrolls to it and a screen reader starts there. A
  /// problem comes first.
  [[nodiscard]] std::string focus_mark() const { return form_.problem.empty() ? " autofocus" : ""; }

  [[nodiscard]] bool is_to_be_mended() const {
    return !form_.problem.empty() && form_.problem != "out_of_date";
  }

  [[nodiscard]] std::string invalid_mark() const {
    return is_to_be_mended() ? R"( aria-invalid="true" aria-describedby="problem")" : "";
  }

  [[nodiscard]] std::string form(const std::string& step, const std::string& body) const {
    return fmt::format("<form method=\"post\" action=\"./\">\n{}{}{}</form>\n",
                       hidden_field("token", form_.token), hidden_field("step", step), body);
  }

  [[nodiscard]] std::string form(const std::string& body) const {
    return form(std::to_string(view_.step), body);
  }

  [[nodiscard]] std::string button(const std::string& action, const std::string& key) const {
    return fmt::format(R"(<button name="do" value="{}"{}>{}</button>)", action,
                       action == "send" ? "" : R"( class="second")", words(key));
  }

  static std::string buttons(const std::string& html) {
    return fmt::format("<p class=\"buttons\">{}</p>\n", html);
  }

  [[nodiscard]] std::string screening() const {
    std::string html;
    for (std::size_t at = 0; at < file_->screening.size(); ++at) {
      html += fmt::format("<fieldset><legend>{}</legend>\n", xml_text(file_->screening[at].question));
      for (std::size_t number = 0; const std::string& choice : file_->screening[at].choices) {
        const bool was_chosen = at < form_.sent.choices.size() && form_.sent.choices[at] == choice;
        html += fmt::format(R"(<label><input type="radio" name="choice{}" value="{}" required{}> {}</label>)"
                            "\n",
                            at, number++, was_chosen ? " checked" : "", xml_text(choice));
      }
      html += "</fieldset>\n";
    }
    return html;
  }

  /// The address has the pseudonym, so that a shared browser's cache cannot show one person another's
  /// picture.
  [[nodiscard]] std::string picture(const std::string& key) const {
    return fmt::format(R"(<img class="{0}" src="{0}?round={1}&amp;of={2}" alt="{3}">)"
                       "\n",
                       key, view_.round, xml_text(view_.participant), words(key));
  }

  [[nodiscard]] std::string labelled(const std::string& key, const std::string& written) const {
    return fmt::format("<dt>{}</dt><dd>{}</dd>\n", words(key), written_html(written));
  }

  [[nodiscard]] std::string briefing() const {
    const Briefing& briefing = view_.briefing;
    std::string asked;
    for (const PastTurn& past : view_.prompt.history) {
      asked += labelled("history_question", past.question) + labelled("history_answer", past.answer);
    }
    asked += labelled("request", view_.prompt.request);
    std::string items;
    for (const Briefing::Item& item : briefing.items) {
      if (!briefing.in_full.empty() && contains(item.text, briefing.in_full)) {
        continue;
      }
      items += fmt::format("<li dir=\"auto\">{}{}</li>\n", xml_text(item.text),
                           item.is_said ? fmt::format(" <small>({})</small>", words("said_already")) : "");
    }
    // What a person has in mind is the one thing that they need at every turn, so the story can be folded
    // away.
    const std::string context = briefing.context.empty()
                                    ? ""
                                    : fmt::format("<details open><summary>{}</summary>\n{}</details>\n",
                                                  words("context"), written_html(briefing.context));
    std::string in_mind = briefing.in_full.empty() ? "" : labelled("in_mind", briefing.in_full);
    if (briefing.items.empty()) {
      in_mind = labelled("in_mind", text("nothing_to_add"));
    } else if (!items.empty()) {
      in_mind += fmt::format("<dt>{}</dt><dd><ul>\n{}</ul></dd>\n",
                             words(in_mind.empty() ? "in_mind" : "if_asked"), items);
    }
    return fmt::format("<div class=\"card\">\n<h2>{}</h2>\n{}<dl>\n{}{}</dl>\n</div>\n",
                       words("briefing_heading"), context, asked, in_mind);
  }

  /// A browser drops the first line break in a text area, so one is given for it to drop.
  [[nodiscard]] std::string text_box(const std::string& label_html, bool takes_focus) const {
    return fmt::format(R"(<label for="text" class="written" dir="auto">{}</label>)"
                       "\n"
                       R"(<textarea id="text" name="text" rows="3" dir="auto" autocomplete="off"{}{}>)"
                       "\n{}</textarea>\n",
                       label_html, takes_focus ? focus_mark() : "", invalid_mark(),
                       is_to_be_mended() ? lines_html(form_.sent.text) : "");
  }

  [[nodiscard]] std::string waiting() const {
    const std::string status =
        fmt::format(R"(<p id="waiting" role="status" tabindex="-1"{} data-state="{}">{}</p>)", focus_mark(),
                    waiting_state(view_), words("waiting"));
    const std::string again = fmt::format(R"(<p><a href="./">{}</a></p>)", words("check_again"));
    return status + (view_.may_skip ? prose("slow") + again + form(buttons(button("skip", "skip")))
                                    : "<noscript>" + again + "</noscript>");
  }

  [[nodiscard]] std::string result() const {
    return fmt::format("<h2 tabindex=\"-1\"{}>{}</h2>\n{}{}{}", focus_mark(), words("result_heading"),
                       view_.has_drawing ? picture("drawing") : "",
                       trim(view_.answer).empty() ? prose("no_result") : written_html(view_.answer),
                       form(buttons(button("send", view_.round < file_->rounds ? "next_round" : "finish"))));
  }

  [[nodiscard]] std::string turn() const {
    if (view_.screen == Screen::kRequest) {
      return form(
          (file_->design == Design::kImage ? text_box(words("request_label"), false) : prose("ready")) +
          buttons(button("send", "send_request")));
    }
    if (view_.screen == Screen::kQuestion) {
      return fmt::format("<h2>{}</h2>\n", words("question_heading")) +
             form(text_box(lines_html(view_.question), true) +
                  buttons(button("send", "send_reply") + button("stop", "stop")));
    }
    return view_.screen == Screen::kWaiting ? waiting() : result();
  }

  [[nodiscard]] std::string dialogue() const {
    if (view_.screen == Screen::kRequest) {
      return "";
    }
    std::string html = labelled("you", view_.prompt.request);
    for (const Exchange& exchange : view_.dialogue) {
      html += labelled("assistant", exchange.question) + labelled("you", exchange.reply);
    }
    return fmt::format("<details class=\"dialogue\"><summary>{}</summary><dl>\n{}</dl></details>\n",
                       words("dialogue"), html);
  }

  const StudyFile* file_;
  FormState form_;
  ParticipantView view_;
};

}  // namespace

std::string waiting_state(const ParticipantView& view) {
  return view.screen == Screen::kWaiting ? fmt::format("{}{}", view.step, view.may_skip ? "-slow" : "")
                                         : "ready";
}

std::string consent_page(const StudyFile& file, const ProlificIds& prolific, const FormState& form) {
  return PageWriter(file, form).consent(prolific);
}

std::string session_page(const StudyFile& file, const ParticipantView& view, const FormState& form) {
  return PageWriter(file, form, view).session();
}

std::string farewell_page(const StudyFile& file, const std::string& key, const std::string& code) {
  return PageWriter(file, {}).farewell(key, code);
}

std::string problem_page(const StudyFile& file, const std::string& key, const std::string& written) {
  return PageWriter(file, {}).problem(key, written);
}

std::string return_address(const Completion& completion, const std::string& code) {
  return code.empty() ? "" : replace_all(completion.redirect, "{code}", code);
}

}  // namespace querist::study
