// The patient's chat. Whatever is said is only ever set as text.

import { post } from "./app.js";

const PAUSE_MILLISECONDS = 2000;
const HELP_NUMBER = /\d{3,}|findahelpline\.com/g;

const form = document.getElementById("say");
const talk = document.getElementById("talk");

// A message that failed keeps its id, so that sending it again cannot count twice.
let failed = null;

// Browsers offer `crypto.randomUUID` only over HTTPS and on localhost.
function newId() {
  return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

function show(role, text, id) {
  const turn = Object.assign(document.createElement("div"), { className: `turn ${role}` });
  const who = Object.assign(document.createElement("small"), { textContent: form.dataset[role] });
  const words = Object.assign(document.createElement("span"), { textContent: text });
  turn.dataset.id = id;
  turn.append(who, words);
  talk.querySelector(".lead")?.remove();
  talk.append(turn);
  revealLatest();
  return turn;
}

function numberBoxes(turn) {
  const text = turn.querySelector("span").firstChild;
  return [...text.data.matchAll(HELP_NUMBER)].map((number) => {
    const range = new Range();
    range.setStart(text, number.index);
    range.setEnd(text, number.index + number[0].length);
    return range.getBoundingClientRect();
  });
}

// Scroll to the latest message. One that does not fit is shown from its start, or from as far
// down as it takes to show its help numbers, of which the first is never scrolled away.
function revealLatest() {
  const turn = talk.querySelector(".turn:last-child");
  if (!turn) return;
  form.scrollIntoView({ block: "nearest" });
  talk.scrollIntoView({ block: "nearest" });
  const view = talk.getBoundingClientRect();
  const numbers = numberBoxes(turn);
  let distance = turn.getBoundingClientRect().top - view.top;
  if (numbers.length) {
    distance = Math.min(Math.max(distance, numbers.at(-1).bottom - view.bottom), numbers[0].top - view.top);
  }
  talk.scrollTop += Math.ceil(distance);
}

// Take deleted messages off the page, and mark those that the agent has offered to delete.
// Only a message that was once stored can have been deleted: one that failed to send stays.
async function followStore() {
  const turns = [...talk.querySelectorAll(".turn")];
  const wereStored = turns.filter((turn) => "stored" in turn.dataset);
  const ids = turns.map((turn) => turn.dataset.id).join("\n");
  const response = await post("/chat/stored", new URLSearchParams({ ids })).catch(() => null);
  if (!response?.ok) return;
  const { stored, offered, is_notice_new: isNoticeNew } = await response.json();
  document.getElementById("new-notice").hidden = !isNoticeNew;
  const deleted = wereStored.map((turn) => turn.dataset.id).filter((id) => !stored.includes(id));
  const gone = new Set(deleted.flatMap((id) => [id, `reply:${id}`]));
  for (const turn of turns) {
    if (gone.has(turn.dataset.id)) turn.remove();
    if (stored.includes(turn.dataset.id)) turn.dataset.stored = "";
    turn.classList.toggle("offered", offered.includes(turn.dataset.id));
  }
  if (gone.size || offered.length) revealLatest();
}

async function answerTo(message, id) {
  try {
    const response = await post("/chat/messages", new URLSearchParams({ message, message_id: id }));
    const answer = await response.json();
    return response.ok ? answer : { text: answer.error, failed: true };
  } catch {
    return { text: form.dataset.failure, failed: true };
  }
}

// Show an answer in place of `waiting`. While a deletion runs, ask again until it has an outcome.
async function receive(answer, waiting, message, id) {
  waiting.remove();
  const turn = show("agent", answer.text, `reply:${id}`);
  failed = answer.failed ? { message, id } : null;
  if (failed && !form.message.value) {
    // Selected, so that Enter sends it again and an answer such as "yes" is typed over it.
    form.message.value = message;
    form.message.select();
  }
  followStore();
  if (!answer.pending) return;
  while (answer.pending) {
    await new Promise((resume) => setTimeout(resume, PAUSE_MILLISECONDS));
    answer = await answerTo(message, id);
  }
  receive(answer, turn, message, id);
}

async function send(message, id) {
  form.ariaBusy = "true";
  const waiting = show("agent", "…", "");
  receive(await answerTo(message, id), waiting, message, id);
  form.ariaBusy = null;
  // A phone's keyboard is put away if it would hide a part of the reply.
  const room = Math.min(talk.clientHeight, visualViewport.height - form.offsetHeight);
  if (talk.lastElementChild.offsetHeight > room && matchMedia("(pointer: coarse)").matches) form.message.blur();
  else form.message.focus({ preventScroll: true });
}

function say(event) {
  event.preventDefault();
  const message = form.message.value.trim();
  if (!message || form.ariaBusy) return;
  const id = failed?.message === message ? failed.id : newId();
  form.message.value = "";
  show("patient", message, id);
  send(message, id);
}

if (form) {
  form.addEventListener("submit", say);
  form.message.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) say(event);
  });
  // Messages can also be deleted in another tab, or by the clinic.
  document.addEventListener("visibilitychange", () => document.hidden || followStore());
  new ResizeObserver(revealLatest).observe(talk);
  followStore();
  if ("deleting" in talk.dataset) {
    const confirmation = talk.lastElementChild;
    send(confirmation.querySelector("span").textContent, confirmation.dataset.id);
  }
}
