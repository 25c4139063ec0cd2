// The patient's chat. Whatever is said is only ever set as text.

import { post } from "./app.js";

const form = document.getElementById("say");
const talk = document.getElementById("talk");

// A message that failed keeps its id, so that sending it again cannot count twice.
let failed = null;

function show(role, text) {
  const turn = Object.assign(document.createElement("div"), { className: `turn ${role}` });
  const who = Object.assign(document.createElement("small"), { textContent: form.dataset[role] });
  const words = Object.assign(document.createElement("span"), { textContent: text });
  turn.append(who, words);
  talk.querySelector(".lead")?.remove();
  talk.append(turn);
  talk.scrollTop = talk.scrollHeight;
  return turn;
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

async function say(event) {
  event.preventDefault();
  const message = form.message.value.trim();
  if (!message || form.ariaBusy) return;
  const id = failed?.message === message ? failed.id : crypto.randomUUID();
  form.ariaBusy = "true";
  form.message.value = "";
  show("patient", message);
  const waiting = show("agent", "…");
  const answer = await answerTo(message, id);
  waiting.remove();
  show("agent", answer.text);
  failed = answer.failed ? { message, id } : null;
  if (failed) form.message.value ||= message;
  form.ariaBusy = null;
  form.message.focus();
}

if (form) {
  form.addEventListener("submit", say);
  form.message.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) say(event);
  });
  talk.scrollTop = talk.scrollHeight;
}
