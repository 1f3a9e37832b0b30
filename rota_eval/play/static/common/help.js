// The instructions. Like a model's prompt, they say nothing of how a match is measured.
import { button, el, openDialog } from "./dom.js";
import { ANGLES, DIRECTIONS, pictogram } from "./moves.js";

export function instructions(budget, moreRules = []) {
  const legend = DIRECTIONS.map((direction) =>
    el(
      "li",
      {},
      pictogram(direction),
      el(
        "span",
        {},
        el("strong", {}, direction.label),
        " ",
        el("kbd", {}, direction.key),
        el("br"),
        direction.effect,
      ),
    ),
  );
  const rules = [
    "You see three pictures: the target silhouette, the object as it stands now (nearer parts are brighter), and its silhouette now.",
    `Choose an angle (${ANGLES.join("°, ")}°; keys 1 to ${ANGLES.length}), then a direction. Directions follow the screen, however the object has turned.`,
    `You have up to ${budget} steps. Each move takes one, whatever its angle. The history shows every earlier step.`,
    "The task ends by itself as soon as the silhouettes match. Stop (key X) gives it up.",
    ...moreRules,
  ];
  return [
    el("p", { class: "lead" }, "Turn the object until its silhouette matches the target."),
    el(
      "ol",
      { class: "rules" },
      rules.map((rule) => el("li", {}, rule)),
    ),
    el("ul", { class: "legend", "aria-label": "Directions" }, legend),
  ];
}

export function helpButton(budget, signal, moreRules) {
  function open() {
    const close = el(
      "div",
      { class: "actions" },
      button("Back to the task", () => dialog.close(), "primary"),
    );
    const dialog = openDialog("How to play", [...instructions(budget, moreRules), close], signal, "medium");
    dialog.scrollTop = 0;
  }
  return button("How to play", open, "quiet");
}
