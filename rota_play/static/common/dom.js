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
      cells.map((cell, i) => el("td", { "data-label": headings[i] }, cell)),
    ),
  );
  return el("table", { "aria-label": label }, el("thead", {}, head), el("tbody", {}, body));
}

let screen = new AbortController();

/** End the present screen. Its listeners and timers hang on the signal that it got from here. */
export function newScreen() {
  screen.abort();
  screen = new AbortController();
  return screen.signal;
}

export function show(title, ...content) {
  document.title = `${title} · RoTA-Bench`;
  const main = document.querySelector("main");
  main.replaceChildren(...content.flat().filter(Boolean));
  (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function showError(error) {
  const home = el("a", { class: "button", href: "/" }, "Front page");
  const choices = el(
    "div",
    { class: "actions" },
    button("Reload", () => location.reload()),
    home,
  );
  show(
    "Error",
    el(
      "section",
      { class: "card narrow" },
      el("h1", {}, "That did not work"),
      el("p", { role: "alert" }, error.message),
      choices,
    ),
  );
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
