#include "study/web/site.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/core/hash.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/data_files.hpp"
#include "metrics/text/unicode.hpp"
#include "study/web/progress_page.hpp"
#include "study/web/visitor.hpp"

namespace querist {
std::span<const BundledFile> bundled_study_assets();
}

namespace querist::study {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 3600;
constexpr int kReturnsPerHour = 20;

/// A quick model's question comes with no waiting page at all. A page that waits asks again after the second
/// time.
constexpr std::chrono::milliseconds kWaitForPage(1500);
constexpr std::chrono::milliseconds kWaitForStatus(5000);

WebResponse redirect_to(const std::string& address) {
  return {.status = 303, .headers = {{"Location", address}}};
}

std::optional<WebResponse> asset(const std::string& path) {
  for (const BundledFile& file : bundled_study_assets()) {
    if (path == fmt::format("/{}", file.name)) {
      return WebResponse{
          .type = path.ends_with(".css") ? "text/css; charset=utf-8" : "text/javascript; charset=utf-8",
          .body = std::string(file.bytes),
          .headers = {{"Cache-Control", "max-age=600"}}};
    }
  }
  return std::nullopt;
}

/// Two people may share a browser, and the Prolific ID in a link or a consent says which of them has come.
bool names_another(const WebRequest& request, const Session& session) {
  const std::string id = prolific_ids_in(request).participant;
  return !id.empty() && lower(id) != lower(session.prolific.participant);
}

/// The key of the text that says why a form was not taken.
std::string problem_of(Receipt receipt) {
  const std::map<Receipt, std::string> keys{{Receipt::kOutOfDate, "out_of_date"},
                                            {Receipt::kNeedsChoices, "needs_choices"},
                                            {Receipt::kNeedsText, "needs_text"},
                                            {Receipt::kTooLong, "too_long"}};
  return keys.contains(receipt) ? keys.at(receipt) : "";
}

}  // namespace

Site::Site(Study& study, std::vector<std::string> proxies, const Warn& warn)
    : study_(&study),
      proxies_(std::move(proxies)),
      cookie_("study_" + study.record().id),
      researcher_token_(study.folder().researcher_token()),
      requests_(study.file().limits.requests_per_minute, kMinute),
      joins_(study.file().limits.joins_per_hour, kHour),
      returns_(kReturnsPerHour, kHour),
      background_(study, warn) {}

WebResponse Site::handle(const WebRequest& request) {
  WebResponse response;
  try {
    response = route(request);
  } catch (const std::exception& failure) {
    background_.report(fmt::format("a request failed: {}", failure.what()));
    response = problem(503, "busy", submission_in(request, study_->file()).text);
  }
  response.headers.insert({{"Cache-Control", "no-store"},
                           {"Content-Security-Policy",
                            "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
                            "img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"},
                           {"Referrer-Policy", "no-referrer"},
                           {"X-Content-Type-Options", "nosniff"}});
  return response;
}

WebResponse Site::route(const WebRequest& request) {
  if (std::optional<WebResponse> file = asset(request.path)) {
    return *std::move(file);
  }
  Visitor visitor{.address = address_of(request, proxies_), .key = key_in(request, cookie_)};
  const std::optional<std::string> participant = study_->store().participant_with_key(visitor.key);
  if (!requests_.allows(participant.value_or("from " + visitor.address), current_time())) {
    return too_often("requests_per_minute", submission_in(request, study_->file()).text);
  }
  visitor.session = participant ? study_->store().find(*participant) : std::nullopt;
  if (request.path == "/") {
    return request.is_post ? take_form(request, visitor) : arrive(request, visitor);
  }
  if (request.path == "/progress") {
    return progress(request);
  }
  if (request.path == "/status") {
    // A page that was left open must not keep a failing model busy for ever.
    const bool is_active = visitor.session && visitor.session->active_at >= study_->idle_since();
    const auto view = [&] {
      return is_active ? view_after_waiting(*visitor.session, kWaitForStatus) : view_of(*visitor.session);
    };
    return {.type = "text/plain", .body = visitor.session ? waiting_state(view()) : "ready"};
  }
  const bool is_picture = visitor.session && (request.path == "/target" || request.path == "/drawing");
  return is_picture ? picture(request, *visitor.session) : problem(404, "not_found");
}

WebResponse Site::arrive(const WebRequest& request, const Visitor& visitor) {
  const ProlificIds prolific = prolific_ids_in(request);
  const StudyFile& file = study_->file();
  if (visitor.session && !names_another(request, *visitor.session)) {
    const ParticipantView view = view_after_waiting(*visitor.session, kWaitForPage);
    // With no last words to read, a participant goes straight back.
    if (view.screen == Screen::kFinished && file.texts.at("finished").empty() &&
        !file.completion.redirect.empty()) {
      return redirect_to(return_address(file.completion, file.completion.finished));
    }
    return {.body = session_page(file, view, {.token = form_token(visitor.key)})};
  }
  if (const auto participant = study_->store().participant_with_prolific_id(prolific.participant)) {
    return come_back(request, *participant);
  }
  if (study_->is_full()) {
    return {.body = farewell_page(file, "full", "")};
  }
  // The key comes before the session, so that a consent that is sent twice makes one session.
  const std::string key = visitor.key.empty() ? new_key() : visitor.key;
  return {.body = consent_page(file, prolific, {.token = form_token(key)}),
          .headers = {{"Set-Cookie", cookie_with(request, cookie_, key)}}};
}

/// Others may know a Prolific ID, so a new browser must also bring the SESSION_ID of the first link.
WebResponse Site::come_back(const WebRequest& request, const std::string& participant) {
  constexpr std::size_t kShortestSecret = 16;
  if (!returns_.allows(participant, current_time())) {
    return problem(429, "other_browser");
  }
  const std::string secret = study_->store().find(participant).value_or(Session{}).prolific.session;
  if (secret.size() < kShortestSecret || !is_same_secret(secret, prolific_ids_in(request).session)) {
    return problem(403, "other_browser");
  }
  const std::string key = new_key();
  study_->store().add_key(key, participant);
  WebResponse response = redirect_to("./");
  response.headers.emplace("Set-Cookie", cookie_with(request, cookie_, key));
  return response;
}

WebResponse Site::consent(const WebRequest& request, const Visitor& visitor) {
  constexpr std::size_t kPseudonymBytes = 5;
  const StudyFile& file = study_->file();
  // A page of consent that was left open must not tell somebody who has joined that nothing was kept.
  if (visitor.session && !names_another(request, *visitor.session)) {
    return redirect_to("./");
  }
  if (request.field("do") != "send") {
    return {.body = farewell_page(file, "declined", file.completion.declined)};
  }
  const ProlificIds prolific = prolific_ids_in(request);
  if (file.needs_id && prolific.participant.empty()) {
    return {.status = 422,
            .body = consent_page(file, prolific, {.token = form_token(visitor.key), .problem = "bad_id"})};
  }
  const Store& store = study_->store();
  WebResponse response = redirect_to("./");
  store.together([&] {
    const std::optional<std::string> holder = store.participant_with_key(visitor.key);
    if (holder && !names_another(request, store.find(*holder).value())) {
      return;
    }
    if (const auto earlier = store.participant_with_prolific_id(prolific.participant)) {
      response = come_back(request, *earlier);
    } else if (study_->is_full()) {
      response = {.body = farewell_page(file, "full", "")};
    } else if (!joins_.allows(visitor.address, current_time())) {
      response = too_often("joins_per_hour", "");
    } else {
      const Session session = study_->new_session("p" + random_secret(kPseudonymBytes), prolific);
      store.add(session);
      const std::string key = holder ? new_key() : visitor.key;
      store.add_key(key, session.participant);
      response.headers.emplace("Set-Cookie", cookie_with(request, cookie_, key));
    }
  });
  return response;
}

WebResponse Site::take_form(const WebRequest& request, const Visitor& visitor) {
  const Submission form = submission_in(request, study_->file());
  if (visitor.key.empty() || !is_same_secret(request.field("token"), form_token(visitor.key))) {
    return problem(403, "needs_cookie", form.text);
  }
  if (request.field("step") == "consent") {
    return consent(request, visitor);
  }
  if (!visitor.session) {
    return problem(403, "no_session", form.text);
  }
  const std::string& participant = visitor.session->participant;
  const std::optional<Receipt> receipt = study_->submit(participant, form);
  if (receipt == Receipt::kAccepted && form.action == Submission::Action::kSkip) {
    background_.score_later({.participant = participant, .position = visitor.session->current_round()});
  }
  const std::string problem_key = problem_of(receipt.value_or(Receipt::kIgnored));
  const std::optional<Session> session =
      problem_key.empty() ? std::nullopt : study_->store().find(participant);
  if (!session) {
    return redirect_to("./");
  }
  return {.status = receipt == Receipt::kOutOfDate ? 409 : 422,
          .body = session_page(study_->file(), view_of(*session),
                               {.token = form_token(visitor.key), .problem = problem_key, .sent = form})};
}

WebResponse Site::progress(const WebRequest& request) {
  if (!is_same_secret(password_in(request), researcher_token_)) {
    return {.status = 401,
            .type = "text/plain",
            .body = "Give any name, and as the password the token from the study's folder.\n",
            .headers = {{"WWW-Authenticate", R"(Basic realm="progress")"}}};
  }
  return {.body = progress_page(*study_, background_.failures())};
}

WebResponse Site::picture(const WebRequest& request, const Session& session) const {
  const std::size_t position = parse_number<std::size_t>(request.field("round")).value_or(0) - 1;
  std::optional<std::string> bytes;
  if (request.field("of") == session.participant && position < session.rounds.size()) {
    const Round& round = session.rounds[position];
    if (request.path == "/drawing" && round.has_drawing) {
      bytes = study_->store().picture(PictureName::of_answer(session.participant, position));
    } else if (request.path == "/target" && round.started_at && study_->file().design == Design::kImage) {
      bytes = study_->target(round.place.cluster);
    }
  }
  if (!bytes) {
    return problem(404, "not_found");
  }
  return {.type = fmt::format("image/{}", picture_format(*bytes)),
          .body = *std::move(bytes),
          .headers = {{"Cache-Control", "private, max-age=3600"}}};
}

ParticipantView Site::view_after_waiting(Session session, std::chrono::milliseconds longest) {
  if (screen_of(session) == Screen::kWaiting) {
    background_.advance({.participant = session.participant, .position = session.current_round()}, longest);
    session = study_->store().find(session.participant).value_or(session);
  }
  return view_of(session);
}

ParticipantView Site::view_of(const Session& session) const {
  ParticipantView view{
      .participant = session.participant, .screen = screen_of(session), .step = session.accepted.size()};
  if (session.phase != Phase::kRounds) {
    return view;
  }
  const Round& round = session.rounds[session.current_round()];
  view.round = session.current_round() + 1;
  view.prompt.request = round.request;
  if (study_->file().design == Design::kTask) {
    view.prompt = study_->task(round.place).prompt;
    view.briefing = briefing_of(view.prompt, study_->intent(round.place));
  }
  view.dialogue = round.dialogue();
  view.question = round.turns.empty() ? "" : round.turns.back().question;
  view.answer = round.answer.value_or("");
  view.has_drawing = round.has_drawing;
  view.may_skip = may_skip(session, study_->file().limits, current_time());
  return view;
}

WebResponse Site::problem(int status, const std::string& key, const std::string& written) const {
  return {.status = status, .body = problem_page(study_->file(), key, written)};
}

WebResponse Site::too_often(const std::string& limit, const std::string& written) {
  background_.report(fmt::format(
      "somebody has reached limits.{}. If that is everybody, see that the proxy sends X-Forwarded-For",
      limit));
  WebResponse response = problem(429, "busy", written);
  response.headers.emplace("Retry-After", "10");
  return response;
}

}  // namespace querist::study
