// The study works without this script. It keeps unsent words over a reload, sends a form again until the
// server has it, and loads the next page when the assistant is ready.
"use strict";

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

// Tries until the server answers. That is safe for a form too, since the server takes each one only once.
async function fetchAtLast(address, options) {
  const notice = document.getElementById("connection");
  for (;;) {
    try {
      const response = await fetch(address, { ...options, signal: AbortSignal.timeout(30000) });
      if (response.status < 500 && response.status !== 429) {
        notice.textContent = "";
        return response;
      }
    } catch {
      // The notice below covers a lost connection too.
    }
    if (!notice.textContent) notice.textContent = notice.dataset.offline;
    await pause(2);
  }
}

function sendUntilTaken(form) {
  let isSending = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    const action = { type: "hidden", name: "do", value: event.submitter?.value ?? "send" };
    form.append(Object.assign(document.createElement("input"), action));
    // Words that were typed from now on would not be sent.
    if (form.elements.text) form.elements.text.readOnly = true;
    form.setAttribute("aria-busy", "true");
    const body = new URLSearchParams(new FormData(form));
    const response = await fetchAtLast(form.action, { method: "POST", body, redirect: "manual" });
    if (response.type === "opaqueredirect") {
      location.replace("./");
    } else {
      // The server has something to say about the form, on a page that the browser must load itself.
      form.submit();
    }
  });
}

function keepDraft(form, box) {
  const name = `${form.elements.token.value} ${form.elements.step.value}`;
  if (!box.value && sessionStorage.getItem("draft of") === name) box.value = sessionStorage.getItem("draft");
  box.addEventListener("input", () => {
    sessionStorage.setItem("draft of", name);
    sessionStorage.setItem("draft", box.value);
  });
}

async function waitForAssistant(state) {
  while ((await (await fetchAtLast("status")).text()) === state) await pause(1);
  location.replace("./");
}

// A page that the back button brings out of the browser's memory may be out of date.
addEventListener("pageshow", (event) => event.persisted && location.replace("./"));

const waiting = document.getElementById("waiting");
if (waiting) waitForAssistant(waiting.dataset.state);
for (const form of document.forms) {
  sendUntilTaken(form);
  if (form.elements.text) keepDraft(form, form.elements.text);
}
