// The buttons for directions, angles and STOP, and their keys.
import { askFirst, el } from "./dom.js";
import { ANGLES, DIRECTIONS, keyOf, pictogram } from "./moves.js";

const STOP_KEY = "X";
const ANGLE_STORAGE_KEY = "rota-angle";
const FLASH = [{ transform: "translateY(2px)", filter: "brightness(0.88)" }, {}];

const keyCap = (key) => el("kbd", { "aria-hidden": "true" }, key);

export function makeControls(gameId, onMove, signal) {
  const byKey = new Map();
  const saved = JSON.parse(sessionStorage.getItem(ANGLE_STORAGE_KEY));
  let angle = saved?.gameId === gameId ? saved.angle : ANGLES[0];
  let enabled = true;

  function control(key, attributes, action, ...content) {
    const onclick = () => enabled && !signal.aborted && action();
    const node = el(
      "button",
      { type: "button", "aria-keyshortcuts": key, ...attributes, onclick },
      content,
      keyCap(key),
    );
    byKey.set(key, node);
    return node;
  }
  function chooseAngle(chosen) {
    angle = chosen;
    sessionStorage.setItem(ANGLE_STORAGE_KEY, JSON.stringify({ gameId, angle }));
    angles.forEach((node, i) => node.setAttribute("aria-pressed", ANGLES[i] === angle));
  }
  function confirmStop() {
    askFirst(
      "Give up this task?",
      "It ends here and counts as not solved.",
      "Give up",
      () => onMove({ direction: "STOP" }),
      signal,
    );
  }

  const directions = DIRECTIONS.map((direction) => {
    const { key, name, label, effect } = direction;
    const attributes = {
      class: "key direction",
      "aria-label": `${label}: ${effect}`,
      title: `${name}: ${effect}`,
    };
    return control(
      key,
      attributes,
      () => onMove({ direction: name, angle }),
      pictogram(direction),
      el("span", {}, label),
    );
  });
  const angles = ANGLES.map((value, i) =>
    control(`${i + 1}`, { class: "key angle" }, () => chooseAngle(value), `${value}°`),
  );
  const stop = control(STOP_KEY, { class: "key stop" }, confirmStop, "Stop");
  chooseAngle(angle);

  function onKey(event) {
    // A held key repeats by itself, and each repeat would cost a step.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    const node = byKey.get(keyOf(event));
    if (!node || !enabled || event.repeat || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    node.animate(FLASH, 160);
    node.click();
  }
  addEventListener("keydown", onKey, { signal });

  const group = (kind, label, nodes) => el("div", { class: kind, role: "group", "aria-label": label }, nodes);
  const sidebar = el(
    "div",
    { class: "sidebar" },
    el("p", { class: "eyebrow" }, "Angle of a move"),
    group("angles", "Angle", angles),
    stop,
  );
  return {
    element: el("div", { class: "controls" }, sidebar, group("directions", "Direction", directions)),
    enable(value) {
      enabled = value;
      // Not `disabled`, which would drop the keyboard's focus whenever the connection falters.
      for (const node of byKey.values()) node.setAttribute("aria-disabled", !value);
    },
  };
}
