// One episode in play. Free play and the study share it, so it knows nothing of scores.
import { insist } from "./api.js";
import { makeControls } from "./controls.js";
import { button, el, notice, openDialog, plural } from "./dom.js";
import { moveText } from "./moves.js";
import { Outbox } from "./outbox.js";
import { makeStepper, makeViews, thumbnail } from "./views.js";

const OTHER_TAB = "This task moved on in another tab. You now see where it stands.";

/** `onEnd(outcome)` runs once, when the episode is over; `onLost(error)` if the server no longer offers it. */
export function makeBoard({ game, heading, onEnd, onLost, signal }) {
  const frames = [];
  let outcome = null;
  const views = makeViews(game.target);
  const controls = makeControls(game.id, (move) => outbox.add(move, frames.length - 1), signal);
  const outbox = new Outbox(game, {
    onReply,
    onRefusal,
    onChange: () => controls.enable(!outcome && !outbox.waiting),
  });
  const count = el("strong");
  const meter = el("meter", { min: 0, max: game.budget, "aria-hidden": "true" });
  const announcer = el("p", { class: "unseen", role: "status" });
  const strip = el("ol", { class: "filmstrip", "aria-label": "History" });
  const stage = el("div", { class: "stage" }, views.element, controls.element);

  function absorb(reply) {
    if (signal.aborted) return;
    for (const frame of reply.frames.slice(frames.length - reply.since)) {
      const step = frames.push(frame) - 1;
      strip.append(thumbnail(frame, step, () => lookBack(step)));
    }
    const left = game.budget - (frames.length - 1);
    views.show(frames.at(-1));
    count.textContent = plural(left, "step");
    meter.value = left;
    announcer.textContent = `${moveText(frames.at(-1).move)}. ${plural(left, "step")} left.`;
    requestAnimationFrame(() => (strip.scrollLeft = strip.scrollWidth));
    if (reply.outcome && !outcome) {
      outcome = reply.outcome;
      outbox.clear();
      controls.enable(false);
      queueMicrotask(() => onEnd(outcome));
    }
  }

  function onReply(reply, move) {
    if (reply.since + reply.frames.length > move.step + 2) {
      // The moves still waiting were chosen for a picture that is out of date.
      outbox.clear();
      notice(OTHER_TAB, 5);
    }
    absorb(reply);
  }

  function onRefusal(error) {
    if (signal.aborted) return;
    if (error.status !== 409) return onLost(error);
    notice(OTHER_TAB, 5);
    catchUp();
  }

  function catchUp() {
    if (outcome || outbox.length || document.hidden) return;
    insist(`/games/${game.id}?since=${frames.length}`).then(absorb, onRefusal);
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

  addEventListener("focus", catchUp, { signal });
  document.addEventListener("visibilitychange", catchUp, { signal });
  absorb(game);
  outbox.send();

  const budget = el("p", { class: "budget" }, el("span", {}, count, " left"), meter);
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
