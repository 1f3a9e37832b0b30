// A release's tasks by picture, and its rejects.
import { el, plural, table } from "../common/dom.js";
import { choiceField, makeListing, searchField } from "./listing.js";

/** An icon's name, with any others that it goes by, such as a glyph's ligatures. */
export const allNames = (name, others) => (others?.length ? `${name} (${others.join(", ")})` : name);

function tile({ task_id: taskId, icon, other_names: others, split, reference_length: length }) {
  const picture = el("img", {
    src: `/api/tasks/${taskId}/front.png`,
    alt: "",
    width: 320,
    height: 320,
    loading: "lazy",
  });
  const facts = el(
    "span",
    { class: "facts" },
    plural(length, "move"),
    el("span", { class: `tag ${split}` }, split),
  );
  return el(
    "li",
    {},
    el(
      "a",
      { class: "tile", href: `#/tasks/${taskId}`, title: allNames(icon, others) },
      picture,
      el("strong", {}, allNames(icon.split("/").at(-1), others)),
      facts,
    ),
  );
}

export async function tasksScreen({ query, release, signal }) {
  const fields = () => [
    searchField("Name", "Icon, folder or task id"),
    choiceField(
      "Split",
      "split",
      ["train", "test"].map((split) => [split, split]),
    ),
    choiceField(
      "Length",
      "length",
      release.lengths.map((length) => [length, plural(length, "move")]),
    ),
    choiceField(
      "Family",
      "family",
      release.families.map(({ family, icon, tasks }) => [family, `${icon} (${tasks})`]),
    ),
  ];
  const render = (tasks) => el("ul", { class: "tiles" }, tasks.map(tile));
  const listing = await makeListing({ path: "/tasks", query, fields, noun: "task", render, signal });
  return ["Gallery", el("h1", {}, "Gallery"), listing.element];
}

export async function rejectsScreen({ query, release, signal }) {
  const heading = el("h1", {}, "Rejects");
  if (!release.reasons.length)
    return ["Rejects", heading, el("p", { class: "empty" }, "Every icon of this release became a task.")];
  const fields = () => [
    searchField("Name", "Icon or source"),
    choiceField(
      "Reason",
      "reason",
      release.reasons.map(([reason, count]) => [reason, `${reason} (${count})`]),
    ),
  ];
  const row = ({ icon, other_names: others, source, stage, reason, detail }) => [
    el("strong", {}, allNames(icon, others)),
    source,
    stage,
    el("span", { class: "tag" }, reason),
    detail,
  ];
  const headings = ["Icon", "Source", "Stage", "Reason", "Detail"];
  const pictureOf = ({ picture, icon }) =>
    picture ? el("img", { class: "reject", src: picture, alt: icon }) : el("span", { class: "muted" }, "None");
  function render(rejects) {
    if (!rejects.some(({ picture }) => picture)) return table("Rejects", headings, rejects.map(row));
    const rows = rejects.map((reject) => [pictureOf(reject), ...row(reject)]);
    return table("Rejects", ["Picture", ...headings], rows);
  }
  const listing = await makeListing({ path: "/rejects", query, fields, noun: "reject", render, signal });
  return ["Rejects", heading, listing.element];
}
