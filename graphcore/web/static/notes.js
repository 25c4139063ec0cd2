// Saves a note as it is typed, copies one, and shows where its quotations come from.

import { post, tell, tellError } from "./app.js";

const PAUSE_MS = 4000;
const LONGEST_WAIT_MS = 30000;

function watch(form) {
  const outcome = form.querySelector(".outcome");
  const typed = () => JSON.stringify([...form.querySelectorAll("textarea")].map((area) => area.value));
  let stored = typed();
  // One request at a time, so that each carries the revision that the one before it made.
  let queue = Promise.resolve();
  let pause, longestWait, warning;

  // Returns the server's answer, or nothing if the text was not stored.
  async function store(url) {
    const text = typed();
    try {
      const response = await post(url, new FormData(form));
      const answer = await response.json();
      if (!response.ok) return tellError(form, outcome, answer);
      stored = text;
      form.elements.note.value = answer.note;
      form.elements.revision.value = answer.revision;
      history.replaceState(null, "", answer.address);
      if (answer.apart) warning = answer.done;
      return answer;
    } catch {
      tell(outcome, document.body.dataset.offline, "alarm");
    }
  }

  function autosave() {
    clearTimeout(pause);
    longestWait = clearTimeout(longestWait);
    queue = queue.then(async () => {
      if (typed() !== stored && (await store(form.getAttribute("action")))) {
        tell(outcome, warning ?? form.dataset.autosaved, warning ? "alarm" : "autosaved");
      }
    });
  }

  form.addEventListener("input", () => {
    outcome.querySelector(".autosaved")?.remove();
    clearTimeout(pause);
    pause = setTimeout(autosave, PAUSE_MS);
    longestWait ??= setTimeout(autosave, LONGEST_WAIT_MS);
  });
  document.addEventListener("visibilitychange", autosave);
  addEventListener("beforeunload", (event) => typed() !== stored && event.preventDefault());

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation();
    const [sure, warned] = [event.submitter?.dataset.sure, warning];
    if (form.ariaBusy || (sure && !confirm(sure))) return;
    form.ariaBusy = "true";
    queue = queue.then(async () => {
      // Nothing is signed before the writer has seen that a colleague changed the note.
      const answer = await store((warning === warned && event.submitter?.getAttribute("formaction")) || form.getAttribute("action"));
      if (!answer) return void (form.ariaBusy = null);
      sessionStorage.setItem("done", warning === warned ? answer.done : warning);
      location.assign(answer.go);
    });
  });
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Over plain HTTP, browsers offer only the older call.
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  document.execCommand("copy");
}

function showSource(link) {
  const turn = document.getElementById(link.dataset.said)?.querySelector(":scope > span");
  if (!turn) return false;
  for (const mark of document.querySelectorAll(".transcript mark")) mark.replaceWith(...mark.childNodes);
  const [text, words] = [turn.textContent, link.textContent];
  const start = Math.max(0, text.indexOf(words));
  const end = text.includes(words) ? start + words.length : text.length;
  const mark = Object.assign(document.createElement("mark"), { textContent: text.slice(start, end) });
  turn.replaceChildren(text.slice(0, start), mark, text.slice(end));
  const pane = turn.closest(".transcript");
  if (pane.scrollHeight <= pane.clientHeight) mark.scrollIntoView({ block: "center" });
  else pane.scrollTop += mark.getBoundingClientRect().top - Math.max(0, pane.getBoundingClientRect().top) - innerHeight / 4;
  return true;
}

document.querySelectorAll("form#note").forEach(watch);

document.addEventListener("click", async (event) => {
  const { target } = event;
  if (target.matches("[data-said]") && !(event.ctrlKey || event.metaKey) && showSource(target)) event.preventDefault();
  if (target.matches("[data-note-text]")) {
    await copy(target.dataset.noteText);
    target.textContent = target.dataset.copied;
  }
});
