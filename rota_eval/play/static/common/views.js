// The three captioned views, and ways to step through an episode's frames.
import { el, button } from "./dom.js";
import { moveBadge, moveText } from "./moves.js";

const CAPTIONS = { target: "Target silhouette", shaded: "The object now", current: "Silhouette now" };
const FRAME_MS = 650;

export function makeViews(target, names = Object.keys(CAPTIONS)) {
  const images = Object.fromEntries(
    names.map((name) => [
      name,
      el("img", { alt: CAPTIONS[name], width: 320, height: 320, decoding: "sync" }),
    ]),
  );
  const figures = names.map((name) =>
    el("figure", { class: `view ${name}` }, images[name], el("figcaption", {}, CAPTIONS[name])),
  );
  return {
    element: el("div", { class: "views" }, figures),
    show(frame) {
      for (const name of names) images[name].src = name === "target" ? target : frame[name];
    },
  };
}

/** A frame as a small button for a filmstrip. */
export function thumbnail(frame, step, onclick) {
  const label = step ? `Step ${step}: ${moveText(frame.move)}` : "Start";
  const pictures = el(
    "span",
    { class: "pictures" },
    el("img", { src: frame.shaded, alt: "" }),
    el("img", { src: frame.current, alt: "" }),
  );
  const caption = el(
    "span",
    { class: "caption" },
    step > 0 && el("span", { class: "muted" }, step),
    moveBadge(frame.move),
  );
  return el(
    "li",
    {},
    el("button", { type: "button", class: "thumbnail", "aria-label": label, onclick }, pictures, caption),
  );
}

/** Play, back, forward and a slider over the steps 0 to `last`. */
export function makeStepper(last, onStep, signal) {
  let timer = null;
  const slider = el("input", {
    type: "range",
    min: 0,
    max: last,
    value: 0,
    "aria-label": "Step",
    oninput: () => go(slider.valueAsNumber),
  });
  const counter = el("span", { class: "counter" });
  const toggle = button("Play", () => (timer ? pause() : play()), "toggle");
  const nudge = (label, sign, by) =>
    el(
      "button",
      { type: "button", class: "button", "aria-label": label, onclick: () => go(slider.valueAsNumber + by) },
      sign,
    );

  function set(step) {
    slider.value = step;
    counter.textContent = `${slider.value} / ${last}`;
    onStep(slider.valueAsNumber);
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    toggle.textContent = "Play";
  }
  function play() {
    if (slider.valueAsNumber === last) set(0);
    toggle.textContent = "Pause";
    timer = setInterval(() => {
      set(slider.valueAsNumber + 1);
      if (slider.valueAsNumber === last) pause();
    }, FRAME_MS);
  }
  function go(step) {
    pause();
    set(step);
  }

  signal.addEventListener("abort", pause);
  const parts = [toggle, nudge("Step back", "‹", -1), slider, nudge("Step forward", "›", 1), counter];
  return {
    element: el("div", { class: "stepper", role: "group", "aria-label": "Replay" }, parts),
    go,
    slider,
  };
}
