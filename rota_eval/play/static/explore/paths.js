// Finished paths, replayed.
import { el, plural } from "../common/dom.js";
import { moveBadge, moveText } from "../common/moves.js";
import { makeStepper, makeViews } from "../common/views.js";

const VERDICTS = {
  success: "Solved in",
  stop: "Given up after",
  stagnation: "Stalled after",
  budget: "Out of steps after",
  invalid_reply: "No valid reply after",
  error: "Cut short by an error after",
};

export const END_NAMES = {
  success: "Solved",
  stop: "Given up",
  stagnation: "Stalled",
  budget: "Out of steps",
  invalid_reply: "No valid reply",
  error: "Error, not scored",
};

export const verdictText = (endReason, rotations) =>
  `${VERDICTS[endReason] ?? "Ended after"} ${plural(rotations, "move")}`;

export const IOU_MEANING =
  "IoU (intersection over union) measures the match: the area that the two silhouettes share, divided by " +
  "the area that they cover together. It runs from 0 to 1, a perfect match.";

export const iouNote = () => el("p", { class: "note" }, IOU_MEANING);

const THRESHOLD = 0.9;

// A near miss must never read as the threshold.
export const iouText = (iou) => (iou < THRESHOLD ? Math.min(iou, THRESHOLD - 0.001) : iou).toFixed(3);

/** The rule behind an episode that stalled, with that episode's own figures. Null for any other end. */
export function stallNote({ end_reason: endReason, stagnation_limit: limit, rotations, frames }) {
  if (endReason !== "stagnation") return null;
  const best = rotations - limit;
  const when = best ? `after move ${best}` : "at the start";
  const rule = `An episode ends when ${limit} moves in a row do not beat its best IoU, even with steps left.`;
  return el("p", { class: "stall" }, `${rule} The best here was ${iouText(frames[best].iou)}, ${when}.`);
}

/** One path: its views at a step, and its moves as buttons. */
export function makePath({ name, kind, film }, onPick, viewNames) {
  const views = makeViews(film.target, viewNames);
  const score = el("span", { class: "score" });
  const chips = film.frames.map(({ move }, step) => {
    const label = step ? `Step ${step}: ${moveText(move)}` : "Start";
    // The slider reaches every step from the keyboard, so these need not be 49 more stops of the Tab key.
    return el(
      "button",
      {
        type: "button",
        class: "chip",
        tabindex: -1,
        "aria-label": label,
        title: label,
        onclick: () => onPick(step),
      },
      moveBadge(move),
    );
  });
  const head = el("div", { class: "path-head" }, el("h2", {}, name), score);
  return {
    element: el(
      "section",
      { class: `path ${kind}`, "aria-label": name },
      head,
      views.element,
      el("div", { class: "chips" }, chips),
    ),
    show(step) {
      const shown = Math.min(step, chips.length - 1);
      views.show(film.frames[shown]);
      score.textContent = `IoU ${iouText(film.frames[shown].iou)}`;
      chips.forEach((chip, i) => (chip.ariaCurrent = i === shown ? "step" : null));
    },
  };
}

/** Paths side by side under one slider, which starts at their end. */
export function comparePaths(paths, onStep, signal) {
  const last = Math.max(...paths.map(({ film }) => film.frames.length - 1));
  const parts = paths.map((path) => makePath(path, (step) => stepper.go(step)));
  const stepper = makeStepper(
    last,
    (step) => (parts.forEach((part) => part.show(step)), onStep(step)),
    signal,
  );
  stepper.go(last);
  return el(
    "div",
    { class: "card stack" },
    stepper.element,
    el(
      "div",
      { class: "columns" },
      parts.map((part) => part.element),
    ),
  );
}
