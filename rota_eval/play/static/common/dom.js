// Elements are built, never parsed, so a name, a code or a model's words can only ever be text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, kind = "") =>
  el("button", { type: "button", class: `button ${kind}`, onclick }, label);

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Only such a cell may break inside a word. If all could, short words would be broken too.
const isLong = (cell) => /\S{24}/.test(cell?.textContent ?? cell);

export function table(label, headings, rows) {
  const head = el(
    "tr",
    {},
    headings.map((heading) => el("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      {},
      cells.map((cell, i) => el("td", { "data-label": headings[i], class: isLong(cell) && "long" }, cell)),
    ),
  );
  return el("table", { "aria-label": label }, el("thead", {}, head), el("tbody", {}, body));
}

let firstClicked = null;

// The rest of a double click must not land on whatever has replaced or covered the thing that was clicked.
function dropStrayClick(event) {
  if (event.detail === 1) firstClicked = event.target;
  if (event.detail <= 1 || !firstClicked) return;
  const inFront = firstClicked.closest("dialog") === document.querySelector("dialog[open]");
  if (firstClicked.isConnected && inFront) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", dropStrayClick, { capture: true });

const REST_MS = 1000;

/** Focus a button once the keys have come to rest, so that a press meant for what was before misses it. */
export function focusAtRest(node, signal) {
  const before = document.activeElement;
  let timer;
  function wait() {
    clearTimeout(timer);
    timer = setTimeout(() => document.activeElement === before && node.focus(), REST_MS);
  }
  addEventListener("keydown", wait, { signal });
  wait();
}

/** Run `action` whenever the user comes back to this tab, where much may have changed meanwhile. */
export function whenTabReturns(action, signal) {
  addEventListener("focus", action, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || action(), { signal });
}

let screen = new AbortController();

/**
 * End the present screen. Its listeners and timers hang on the signal that it got from here. It stays in
 * sight until the next one is shown, but takes no input.
 */
export function newScreen() {
  screen.abort();
  document.querySelector("main").inert = true;
  screen = new AbortController();
  return screen.signal;
}

export function show(title, ...content) {
  document.title = `${title} · RoTA-Bench`;
  const main = document.querySelector("main");
  main.inert = false;
  main.replaceChildren(...content.flat().filter(Boolean));
  (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** A screen of a heading and a few words, with the buttons that lead on from it. */
export function showMessage(title, text, ...choices) {
  const actions = choices.length > 0 && el("div", { class: "actions" }, choices);
  const words = el("p", { role: "alert" }, text);
  show(title, el("section", { class: "card narrow" }, el("h1", {}, title), words, actions));
}

export function showError(error) {
  const reload = button("Reload", () => location.reload());
  const home = el("a", { class: "button", href: "/" }, "Front page");
  showMessage("That did not work", error.message, reload, home);
}

let noticeTimer;

/** A line at the foot of the window. With no `seconds` it stays until the next one. */
export function notice(text, seconds) {
  clearTimeout(noticeTimer);
  document.querySelector("#notice").textContent = text;
  if (seconds) noticeTimer = setTimeout(notice, seconds * 1000, "");
}

export function openDialog(title, content, signal, kind = "") {
  const dialog = el(
    "dialog",
    { class: kind, "aria-label": title, onclose: () => dialog.remove() },
    el("h2", {}, title),
    content,
  );
  signal.addEventListener("abort", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function askFirst(question, detail, label, action, signal) {
  const agree = button(label, () => (dialog.close(), action()), "danger");
  const choices = el(
    "div",
    { class: "actions" },
    agree,
    button("Cancel", () => dialog.close()),
  );
  const dialog = openDialog(question, [el("p", {}, detail), choices], signal);
}
