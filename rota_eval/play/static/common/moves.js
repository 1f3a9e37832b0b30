// The moves' names, keys and pictograms.
import { el, svg } from "./dom.js";

export const ANGLES = [30, 10, 5, 1];

// In the order of the keyboard: Q W E above A S D. `turn` and `mirror` place the axis's one drawing.
export const DIRECTIONS = [
  {
    name: "ROLL_NEG",
    key: "Q",
    label: "Anticlockwise",
    effect: "the picture turns anticlockwise",
    axis: "roll",
    mirror: true,
  },
  { name: "PITCH_POS", key: "W", label: "Up", effect: "the near side moves up", axis: "pitch", turn: -90 },
  { name: "ROLL_POS", key: "E", label: "Clockwise", effect: "the picture turns clockwise", axis: "roll" },
  { name: "YAW_NEG", key: "A", label: "Left", effect: "the near side moves left", axis: "yaw", mirror: true },
  {
    name: "PITCH_NEG",
    key: "S",
    label: "Down",
    effect: "the near side moves down",
    axis: "pitch",
    turn: -90,
    mirror: true,
  },
  { name: "YAW_POS", key: "D", label: "Right", effect: "the near side moves right", axis: "yaw" },
];

const path = (kind, d) => svg("path", { class: kind, d });

// A ball on its axle, with an arrow across its near side, to the right.
const tumble = () => [
  path("axle", "M0-30V30"),
  path("far", "M-28-3C-28-14 28-14 28-3"),
  svg("circle", { class: "ball", r: 22 }),
  path("grid", "M0-22C-14-14-14 14 0 22C14 14 14-14 0-22"),
  path("arrow", "M-28-3C-27 5-8 8.5 12 6.5"),
  path("head", "M9-3L29 2L12.5 16Z"),
];

// The same ball with its axle toward the viewer, and an arrow around it, clockwise.
const spin = () => [
  svg("circle", { class: "ball", r: 18 }),
  path("grid", "M-18 0H18M0-18V18"),
  svg("circle", { class: "hub", r: 3 }),
  path("arrow", "M-23.5 8.550A25 25 0 0 1 17.7-17.7"),
  path("head", "M24.5-24L28-3.500L9.5-11Z"),
];

export function pictogram({ name, axis, turn = 0, mirror = false }) {
  const transform = `rotate(${turn}) scale(${mirror ? -1 : 1} 1)`;
  const drawing = svg("g", { transform }, axis === "roll" ? spin() : tumble());
  return svg(
    "svg",
    { class: `pictogram ${axis}`, viewBox: "-32 -32 64 64", "aria-hidden": "true", "data-direction": name },
    drawing,
  );
}

const directionOf = (move) => DIRECTIONS.find(({ name }) => name === move.direction);

export function moveText(move) {
  if (!move) return "Start";
  return directionOf(move) ? `${directionOf(move).label} ${move.angle}°` : "Stop";
}

/** A move in little room: its pictogram and angle. */
export function moveBadge(move) {
  if (!move || !directionOf(move)) return el("span", { class: "badge" }, moveText(move));
  return el(
    "span",
    { class: "badge", role: "img", "aria-label": moveText(move) },
    pictogram(directionOf(move)),
    `${move.angle}°`,
  );
}

/** The letter or digit pressed. Where the layout gives neither, the key's place decides. */
export function keyOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  return /^[a-z\d]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, "");
}
