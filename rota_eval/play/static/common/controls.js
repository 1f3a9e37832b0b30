// The buttons for directions, angles and STOP, and their keys.
import { askFirst, el } from "./dom.js";
import { ANGLES, DIRECTIONS, keyOf, pictogram } from "./moves.js";

const STOP_KEY = "X";
const ANGLE_STORAGE_KEY = "rota-angle";
const FLASH = [{ transform: "translateY(2px)", filter: "brightness(0.88)" }, {}];

const keyCap = (key) => el("kbd", { "aria-hidden": "true" }, key);

export function makeControls(game, signal) {
  const gameId = game.id;
  const byKey = new Map();
  const saved = JSON.parse(sessionStorage.getItem(ANGLE_STORAGE_KEY));
  let angle = saved?.gameId === gameId ? saved.angle : ANGLES[0];
  let enabled = true;

  // A move belongs to the picture that was on screen when its press began. By the click, that may have changed.
  const pressedAt = new Map();

  function control(key, attributes, action, ...content) {
    const press = (event) => event.repeat || pressedAt.set(node, game.detours);
    function onclick() {
      const detours = pressedAt.get(node) ?? game.detours;
      pressedAt.delete(node);
      if (enabled && !signal.aborted) action((move) => game.play(move, detours));
    }
    const events = { onpointerdown: press, onkeydown: press, onclick };
    const all = { type: "button", "aria-keyshortcuts": key, ...attributes, ...events };
    const node = el("button", all, content, keyCap(key));
    byKey.set(key, node);
    return node;
  }
  function chooseAngle(chosen) {
    angle = chosen;
    sessionStorage.setItem(ANGLE_STORAGE_KEY, JSON.stringify({ gameId, angle }));
    angles.forEach((node, i) => node.setAttribute("aria-pressed", ANGLES[i] === angle));
  }
  function confirmStop(play) {
    askFirst(
      "Give up this task?",
      "It ends here and counts as not solved.",
      "Give up",
      () => play({ direction: "STOP" }),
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
      (play) => play({ direction: name, angle }),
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
    pressedAt.delete(node);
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
