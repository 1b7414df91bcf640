
const PAGE_SIZE = 50;
const STATUSES = ["ok", "policy error", "missing"];
const SHOWN = {
  all: () => true,
  asked: (episode) => episode.dialogue.length > 0,
  silent: (episode) => episode.dialogue.length === 0,
  zero: (episode) => episode.score === 0,
  scored: (episode) => episode.score > 0,
  failed: (episode) => episode.status !== 0,
};

const byId = (id) => document.getElementById(id);
const data = { columns: [], rows: [], runs: [], texts: [], intents: [], episodes: [] };
const state = { matches: [], page: 0, open: null, search: 0, isLoaded: false };
const boardRows = [...document.querySelector("tbody").rows];

/** Visits the items in slices, between which the page stays alive. False if `isWanted` ended it early. */
async function inSlices(items, visit, isWanted = () => true) {
  let pause = performance.now() + 20;
  for (let at = 0; at < items.length; at++) {
    visit(items[at], at);
    if (performance.now() > pause) {
      await new Promise((resume) => setTimeout(resume));
      if (!isWanted()) return false;
      pause = performance.now() + 20;
    }
  }
  return true;
}

function namedEpisode([run, task, repeat, status, score, dialogue, answer, error, intent, verdicts]) {
  return { run, task, repeat, status, score, dialogue, answer, error, intent, verdicts };
}

function textsOf(episode) {
  const intent = data.intents[episode.intent];
  const own = [episode.task, episode.answer, episode.error, ...episode.dialogue];
  return intent ? [...own, intent.request, intent.gold, ...intent.hidden] : own;
}

async function filter() {
  if (!state.isLoaded) return;
  const search = ++state.search;
  const isWanted = () => search === state.search;
  const [column, row] = ["column", "row"].map((id) => byId(id).value);
  const isShown = SHOWN[byId("show").value];
  const needle = byId("search").value.trim().toLowerCase();
  const holds = new Uint8Array(data.texts.length);
  const matches = [];
  const test = (episode) => {
    const run = data.runs[episode.run];
    const isChosen = (column === "" || run.column === +column) && (row === "" || run.row === +row);
    if (isChosen && isShown(episode) && (!needle || textsOf(episode).some((text) => holds[text]))) {
      matches.push(episode);
    }
  };
  const look = (text, at) => (holds[at] = text.toLowerCase().includes(needle));
  if ((await inSlices(needle ? data.texts : [], look, isWanted)) && (await inSlices(data.episodes, test, isWanted))) {
    state.matches = matches;
    showPage(0);
  }
}

function outcomeOf(episode) {
  const score = episode.score === null ? [] : [`${data.runs[episode.run].metric} ${+episode.score.toFixed(3)}`];
  return [...score, ...(episode.status ? [STATUSES[episode.status]] : []), `${episode.dialogue.length / 2} asked`];
}

function showPage(page) {
  const first = page * PAGE_SIZE;
  const shown = state.matches.slice(first, first + PAGE_SIZE);
  state.page = page;
  byId("count").textContent = shown.length
    ? `${first + 1}–${first + shown.length} of ${state.matches.length} episodes`
    : "No episode matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= state.matches.length;
  byId("list").replaceChildren(...shown.map(listItem));
  byId("list").scrollTop = 0;
  open(shown[0], byId("list").querySelector("button"));
}

function listItem(episode) {
  const name = data.texts[data.intents[episode.intent]?.request ?? episode.task];
  const facts = [data.rows[data.runs[episode.run].row], ...outcomeOf(episode)].join(" · ");
  const button = element("button", "", element("span", "", name), element("small", "", facts));
  button.addEventListener("click", () => open(episode, button));
  return element("li", "", button);
}

function open(episode, button) {
  byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  button?.setAttribute("aria-current", "true");
  state.open = episode;
  showOpen();
}

/** The other policy's episode on the same task: in the same column if it has one, and else on the same data. */
function partnerOf(episode, row) {
  const own = data.runs[episode.run];
  const others = data.episodes.filter((other) => {
    const run = data.runs[other.run];
    return other !== episode && other.task === episode.task && other.repeat === episode.repeat &&
      run.row === row && run.data === own.data;
  });
  return others.find((other) => data.runs[other.run].column === own.column) ?? others[0];
}

function showOpen() {
  const articles = state.open ? [transcript(state.open)] : [];
  const beside = byId("beside").value;
  if (state.open && beside !== "") {
    const partner = partnerOf(state.open, +beside);
    const lack = `${data.rows[beside]} has no other episode of this task.`;
    articles.push(partner ? transcript(partner) : element("article", "", element("p", "note", lack)));
  }
  byId("view").replaceChildren(...articles);
}

function hiddenItem(text, [turn, delivered]) {
  const told = element("small", "", turn ? ` told in turn ${turn}` : " not told");
  if (delivered === null) return element("li", "", data.texts[text], told);
  const verdict = delivered ? "delivered" : "missed";
  return element("li", "", data.texts[text], told, element("small", verdict, ` ${delivered ? "✓" : "✗"} ${verdict}`));
}

function transcript(episode) {
  const run = data.runs[episode.run];
  const intent = data.intents[episode.intent];
  const place = [data.columns[run.column], run.seed, `task ${data.texts[episode.task]}`, `repeat ${episode.repeat}`];
  const article = element("article", "", element("h3", "", data.rows[run.row]));
  const say = (className, text) => data.texts[text] && article.append(element("p", className, data.texts[text]));
  const part = (heading, className, text) => {
    if (data.texts[text]) article.append(element("h4", "", heading));
    say(className, text);
  };
  article.append(element("p", "note", [...outcomeOf(episode), ...place].filter(Boolean).join(" · ")));
  const context = [intent?.context, intent?.history].map((text) => data.texts[text]).filter(Boolean).join("\n\n");
  if (context) article.append(element("details", "", element("summary", "", "Context"), element("p", "", context)));
  say("user", intent?.request);
  episode.dialogue.forEach((text, at) => say(at % 2 ? "user" : "policy", text));
  part("Answer", "", episode.answer);
  part("Error", "missed", episode.error);
  part("Gold answer", "", intent?.gold);
  if (intent?.hidden.length) {
    const items = intent.hidden.map((text, at) => hiddenItem(text, episode.verdicts[at]));
    article.append(element("h4", "", "Hidden from the policy"), element("ul", "", ...items));
  }
  return article;
}

/** A score in the leaderboard opens the dialogues behind it. With one column, scores are in the third cell. */
function linkScores() {
  for (const key of new Set(data.runs.map((run) => `${run.row} ${run.column}`))) {
    const [row, column] = key.split(" ");
    const cell = boardRows[row].cells[data.columns.length === 1 ? 2 : +column + 1];
    makeClickable(cell, "Show the dialogues", () => {
      Object.entries({ column, row, show: "all", search: "" }).forEach(([id, value]) => (byId(id).value = value));
      byId("transcripts").scrollIntoView();
      byId("column").focus({ preventScroll: true });
      filter();
    });
  }
}

function listen() {
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("search").addEventListener("input", filter);
  for (const id of ["column", "row", "show"]) byId(id).addEventListener("change", filter);
  byId("beside").addEventListener("change", showOpen);
  byId("previous").addEventListener("click", () => showPage(state.page - 1));
  byId("next").addEventListener("click", () => showPage(state.page + 1));
  byId("list").addEventListener("keydown", (event) => {
    const item = event.target.parentElement;
    const button = { ArrowDown: item.nextElementSibling, ArrowUp: item.previousElementSibling }[event.key]?.firstChild;
    if (!button) return;
    event.preventDefault();
    button.focus();
    button.click();
  });
}

async function start() {
  if (!document.querySelector("[data-kind=episodes]")) return;
  byId("transcripts").hidden = document.querySelector("nav [hidden]").hidden = false;
  await inSlices(document.querySelectorAll("script[data-kind]"), (block) => {
    const { kind } = block.dataset;
    for (const item of JSON.parse(block.textContent)) data[kind].push(kind === "episodes" ? namedEpisode(item) : item);
    block.remove();
  });
  for (const [id, names] of [["column", data.columns], ["row", data.rows], ["beside", data.rows]]) {
    byId(id).append(...names.map((name, at) => new Option(name, at)));
  }
  linkScores();
  listen();
  state.isLoaded = true;
  await filter();
}

start();
