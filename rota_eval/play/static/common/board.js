// One episode in play. Free play and the study share it, so it knows nothing of scores.
import { makeControls } from "./controls.js";
import { button, el, openDialog, plural, whenTabReturns } from "./dom.js";
import { moveBadge, moveText } from "./moves.js";
import { makeStepper, makeViews, thumbnail } from "./views.js";

/**
 * Show a game from `game.js`. `onEnd(outcome)` runs once, when the episode is over. `onLost(error)` runs if
 * the server no longer offers it.
 */
export function makeBoard({ game, heading, onEnd, onLost, signal }) {
  const { frames } = game;
  let ended = false;
  const views = makeViews(game.target);
  const controls = makeControls(game, signal);
  const count = el("span");
  const meter = el("meter", { min: 0, max: game.budget, "aria-hidden": "true" });
  const budget = el("p", { class: "budget" }, count, meter);
  const announcer = el("p", { class: "unseen", role: "status" });
  const strip = el("ol", { class: "filmstrip", "aria-label": "History" });
  const pending = el("p", { class: "pending" });
  const stage = el("div", { class: "stage" }, views.element, controls.element, pending);

  function update() {
    controls.enable(!game.outcome && !game.waiting);
    pending.hidden = !game.pending.length;
    pending.replaceChildren(`Sending ${plural(game.pending.length, "move")}`, ...game.pending.map(moveBadge));
    if (strip.childElementCount < frames.length) showFrames();
    if (game.outcome && !ended) {
      ended = true;
      budget.classList.add("spent");
      document.querySelector("dialog[open]")?.close();
      queueMicrotask(() => onEnd(game.outcome));
    }
  }

  function showFrames() {
    for (let step = strip.childElementCount; step < frames.length; step++)
      strip.append(thumbnail(frames[step], step, () => lookBack(step)));
    views.show(frames.at(-1));
    meter.value = game.budget - game.steps;
    // An episode that has ended has no steps left, however early it ended.
    const [steps, state] = game.outcome ? [game.steps, " used"] : [meter.value, " left"];
    count.replaceChildren(el("strong", {}, plural(steps, "step")), state);
    announcer.textContent = `${moveText(frames.at(-1).move)}. ${count.textContent}.`;
    requestAnimationFrame(() => (strip.scrollLeft = strip.scrollWidth));
  }

  function lookBack(step) {
    const earlier = makeViews(game.target);
    const caption = el("p", { class: "muted", role: "status" });
    const showStep = (shown) => {
      earlier.show(frames[shown]);
      caption.textContent = shown ? `After step ${shown}: ${moveText(frames[shown].move)}` : "At the start";
    };
    const stepper = makeStepper(frames.length - 1, showStep, signal);
    const close = el(
      "div",
      { class: "actions" },
      button("Back to the task", () => dialog.close(), "primary"),
    );
    const dialog = openDialog("History", [caption, earlier.element, stepper.element, close], signal, "wide");
    stepper.go(step);
    stepper.slider.focus();
  }

  game.addEventListener("change", update, { signal });
  game.addEventListener("lost", (event) => onLost(event.detail), { signal });
  whenTabReturns(() => game.catchUp(), signal);
  update();

  const history = el("section", { class: "history" }, el("h2", { class: "eyebrow" }, "History"), strip);
  return {
    element: el(
      "div",
      { class: "board" },
      el("div", { class: "title-row" }, heading, budget),
      stage,
      history,
      announcer,
    ),
    replaceControls: (node) => controls.element.replaceWith(node),
  };
}
