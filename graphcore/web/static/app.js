// Sends every form with the CSRF token. An error is shown in place, so nothing typed or chosen is lost.

const meta = (page, name) => page.querySelector(`meta[name=${name}]`);

async function fetchPage(url) {
  return new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
}

// A page's token ends with its session. If the same person has signed in again since, take the new one.
async function renewToken() {
  const [account, token] = [meta(document, "account"), meta(document, "csrf")];
  const fresh = account && (await fetchPage("/account"));
  if (!fresh || meta(fresh, "account")?.content !== account.content) return false;
  const isNew = token.content !== meta(fresh, "csrf").content;
  token.content = meta(fresh, "csrf").content;
  return isNew;
}

export async function post(url, body) {
  const attempt = () => fetch(url, { method: "POST", body, headers: { "X-CSRF-Token": meta(document, "csrf").content } });
  const response = await attempt();
  return response.status === 403 && (await renewToken()) ? attempt() : response;
}

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function tell(outcome, text, kind) {
  outcome.replaceChildren(element("p", { textContent: text, className: `note lines ${kind}` }));
}

export function tellError(form, outcome, { error, field, detail, sign_in: signIn }) {
  const input = [...form.elements].find((one) => one.name === field && one.type !== "hidden");
  const label = input?.labels[0]?.firstChild.textContent.trim();
  tell(outcome, label ? `${label}: ${error}` : error, "alarm");
  if (input) Object.assign(input, { ariaInvalid: "true" }).focus();
  if (signIn) outcome.firstChild.append(" ", element("a", { href: "/login", target: "_blank", textContent: signIn }));
  if (detail) {
    const summary = element("summary", { textContent: document.body.dataset.detail });
    outcome.appendChild(element("details")).append(summary, element("p", { textContent: detail, lang: "en" }));
  }
}

// Brings the page's [data-list] parts up to date after a form has changed something without leaving the page.
// A part that holds that form, or anything typed, stays as it is.
async function refreshLists(form) {
  const isInUse = (part) => part.contains(form) || editedForms().some((edited) => part.contains(edited));
  const parts = [...document.querySelectorAll("[data-list]")].filter((part) => !isInUse(part));
  const fresh = parts.length && (await fetchPage(location.href).catch(() => null));
  for (const part of fresh ? parts : []) part.replaceWith(fresh.getElementById(part.id) ?? part);
  watchForms();
}

// The server refuses these too, but a browser shows no answer until it has sent everything.
function oversize(body) {
  const { largestFile, fileTooLarge, largestUpload, uploadTooLarge } = document.body.dataset;
  const files = [...body.values()].filter((value) => value instanceof File);
  const large = files.find((file) => file.size > largestFile * 2 ** 20);
  if (large) return `${large.name}: ${fileTooLarge}`;
  return files.reduce((sum, file) => sum + file.size, 0) > largestUpload * 2 ** 20 && uploadTooLarge;
}

// What each form held when it was shown or last sent. Passwords are left out, as a browser fills those in.
const saved = new Map();

function entered(form) {
  const fields = [...form.elements].filter((field) => field.name && !["hidden", "password"].includes(field.type));
  return JSON.stringify(fields.map((field) => [field.value, field.checked]));
}

function watchForms() {
  for (const form of document.querySelectorAll("form[method=post]")) if (!saved.has(form)) saved.set(form, entered(form));
}

function editedForms() {
  return [...saved.keys()].filter((form) => form.isConnected && entered(form) !== saved.get(form));
}

async function send(form, submitter) {
  const outcome = form.querySelector(".outcome");
  const body = new FormData(form, submitter);
  const values = entered(form);
  const refusal = oversize(body);
  if (refusal) return tell(outcome, refusal, "alarm");
  const slow = setTimeout(() => tell(outcome, document.body.dataset.working, ""), 400);
  form.ariaBusy = "true";
  try {
    const response = await post(form.getAttribute("action"), body).finally(() => clearTimeout(slow));
    if (response.ok && saved.has(form)) saved.set(form, values);
    const isPage = response.headers.get("Content-Type")?.startsWith("text/html");
    // A page with the status 409 asks a question, and the form is sent again with the answer.
    if (!response.ok && !(isPage && response.status === 409)) {
      tellError(form, outcome, await response.json());
    } else if (isPage) {
      outcome.innerHTML = await response.text(); // One of our templates, escaped by the server.
      if (response.ok) await refreshLists(form);
    } else {
      const { go, done } = await response.json();
      const next = go ?? form.dataset.then;
      if (next || !editedForms().length) {
        if (done) sessionStorage.setItem("done", done);
        return next ? location.assign(next) : location.reload();
      }
      // Loading the page again would discard what is typed in its other forms.
      tell(outcome, `${done ?? document.body.dataset.saved} ${document.body.dataset.unsaved}`, "");
      await refreshLists(form);
    }
  } catch {
    tell(outcome, document.body.dataset.offline, "alarm");
  }
  form.ariaBusy = null;
  outcome.scrollIntoView({ block: "nearest" });
}

// Draws the page's [data-swap] parts again as a form's controls move: one request at a time, the last one wins.
function follow(form) {
  const address = () => `?${new URLSearchParams(new FormData(form))}`;
  let busy = false;
  form.addEventListener("input", async () => {
    if (busy) return;
    busy = true;
    try {
      for (let asked; asked !== address(); ) {
        asked = address();
        const fresh = await fetchPage(asked);
        for (const part of document.querySelectorAll("[data-swap]")) part.replaceWith(fresh.getElementById(part.id) ?? location.reload());
        form.querySelector("[type=range]").ariaValueText = form.querySelector("[data-swap]").textContent;
        history.replaceState(null, "", asked);
      }
    } finally {
      busy = false;
    }
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (!form.ariaBusy && (!form.dataset.confirm || confirm(form.dataset.confirm))) send(form, event.submitter);
});

// A preview or a question holds only for the choices that it was made with.
document.addEventListener("input", ({ target }) => {
  const outcome = target.form?.querySelector(".outcome");
  if (outcome?.querySelector(".preview, .question") && !outcome.contains(target)) outcome.replaceChildren();
});

// The browser would word these in its own language, which may not be the page's.
document.addEventListener("invalid", ({ target }) => {
  const texts = JSON.parse(document.body.dataset.fieldFaults);
  const fault = Object.keys(texts).find((name) => target.validity[name]) ?? "other";
  target.setCustomValidity(texts[fault].replace(/\{(\w+)\}/, (_, name) => target[name]));
}, true);

for (const type of ["input", "change"]) {
  document.addEventListener(type, ({ target }) => {
    target.ariaInvalid = null;
    for (const field of target.form?.elements ?? []) field.setCustomValidity("");
  });
}

document.addEventListener("click", async ({ target }) => {
  if (target.matches(".menu-button")) target.ariaExpanded = String(target.ariaExpanded !== "true");
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-copy]")) {
    const secret = target.closest(".secret").querySelector("input");
    secret.select();
    // Over plain HTTP, browsers offer only the older call.
    await (navigator.clipboard?.writeText(secret.value) ?? document.execCommand("copy"));
    target.textContent = target.dataset.copy;
  }
});

document.querySelectorAll("form[data-live]").forEach(follow);

for (const select of document.querySelectorAll("[data-own-zone]")) {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...select.options].some((option) => option.value === own)) select.value = own;
}

watchForms();

// A link's secret follows the #, which no browser sends. It is taken out of the address at once.
function takeSecret(input) {
  if (!location.hash || location.hash === "#main") return;
  input.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if (input.dataset.fromLink === "send") input.form.requestSubmit();
}

for (const input of document.querySelectorAll("[data-from-link]")) {
  takeSecret(input);
  addEventListener("hashchange", () => takeSecret(input));
}

// Back can bring a page out of the browser's memory, after the chat was closed or its reader signed out.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.body.hidden = true;
  location.reload();
});

const done = document.getElementById("done");
if (done && sessionStorage.getItem("done")) {
  Object.assign(done, { hidden: false, textContent: sessionStorage.getItem("done") });
  sessionStorage.removeItem("done");
}
