// A list with filters and pages. The filters live in the address, so a view can be bookmarked or gone back to.
import { call, whenServerReturns } from "../common/api.js";
import { button, el, plural } from "../common/dom.js";

export const searchField = (label, placeholder) =>
  el(
    "label",
    { class: "search" },
    label,
    el("input", { type: "search", name: "name", placeholder, autocomplete: "off" }),
  );

/** `options` are pairs of a value and its text. */
export const choiceField = (label, name, options) =>
  el(
    "label",
    {},
    label,
    el(
      "select",
      { name, "aria-label": label },
      [["", "Any"], ...options].map(([value, text]) => el("option", { value }, text)),
    ),
  );

export async function makeListing({ path, query, fields, noun, render, signal }) {
  const first = await call(`${path}?${query}`);
  const form = el(
    "form",
    { class: "filters", role: "search", oninput: () => load(1), onsubmit: (event) => event.preventDefault() },
    fields(first),
  );
  const count = el("p", { class: "muted", role: "status" });
  const results = el("div");
  const position = el("span");
  let [page, requests] = [1, 0];
  const turn = (by) => load(page + by).then(() => scrollTo(0, 0));
  const [back, onward] = [button("Back", () => turn(-1)), button("Next", () => turn(1))];
  const pager = el("nav", { class: "pager", "aria-label": "Pages" }, back, position, onward);

  function present(reply) {
    page = reply.page;
    count.textContent = plural(reply.total, noun);
    results.replaceChildren(
      reply.total ? render(reply.items) : el("p", { class: "empty" }, `No ${noun} fits these filters.`),
    );
    position.textContent = `Page ${page} of ${reply.pages}`;
    [back.disabled, onward.disabled, pager.hidden] = [page === 1, page === reply.pages, reply.pages === 1];
  }

  /** The list that was there does not fit the filters any more, so it goes. */
  function presentFailure(error, wanted) {
    const words = el("p", { role: "alert" }, `The list could not be loaded. ${error.message}`);
    const again = button("Try again", () => load(wanted));
    results.replaceChildren(el("div", { class: "empty" }, words, again));
    count.textContent = "";
    pager.hidden = true;
    const failed = requests;
    whenServerReturns(() => failed === requests && load(wanted), signal);
  }

  async function load(wanted) {
    if (signal.aborted) return;
    const request = ++requests;
    const search = new URLSearchParams(
      [...new FormData(form), ["page", wanted]].filter(([, value]) => value),
    );
    history.replaceState(history.state, "", `#${path}?${search}`);
    results.inert = true;
    const showOutcome = await call(`${path}?${search}`).then(
      (reply) => () => present(reply),
      (error) => () => presentFailure(error, wanted),
    );
    if (request !== requests || signal.aborted) return;
    results.inert = false;
    showOutcome();
  }

  for (const field of form.elements) {
    const value = query.get(field.name) ?? "";
    if (field.options && ![...field.options].some((option) => option.value === value))
      field.append(el("option", { value }, value));
    field.value = value;
  }
  present(first);
  return { first, element: el("div", { class: "stack" }, form, count, results, pager) };
}
