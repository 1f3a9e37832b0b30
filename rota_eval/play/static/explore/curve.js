// IoU by step. Drawn at the size that it is shown, so that its type stays legible on a phone.
import { el, svg } from "../common/dom.js";
import { iouNote, iouText } from "./paths.js";

const HEIGHT = 210;
const MARGIN = { left: 34, right: 14, top: 10, bottom: 24 };
const PIXELS_A_TICK = 44;

export function makeCurve(paths, signal) {
  const scores = paths.map(({ film }) => film.frames.map((frame) => frame.iou));
  const { threshold } = paths[0].film;
  const last = Math.max(1, ...scores.map((values) => values.length - 1));
  const lowestTenth = Math.min(7, Math.floor(Math.min(...scores.flat()) * 10));
  const description = paths.map(({ name }, i) => `${name}: ${scores[i].map(iouText).join(", ")}`).join(". ");
  const chart = svg("svg", { height: HEIGHT, role: "img", "aria-label": `IoU by step. ${description}` });
  let marked = 0;

  function draw() {
    const width = chart.clientWidth;
    if (!width) return;
    const x = (step) => MARGIN.left + (step / last) * (width - MARGIN.left - MARGIN.right);
    const y = (iou) =>
      MARGIN.top + ((1 - iou) / (1 - lowestTenth / 10)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
    const level = (iou, kind) => svg("line", { class: kind, x1: x(0), x2: x(last), y1: y(iou), y2: y(iou) });
    const parts = [];
    for (let tenth = lowestTenth; tenth <= 10; tenth++) {
      const label = svg(
        "text",
        { x: MARGIN.left - 8, y: y(tenth / 10) + 4, "text-anchor": "end" },
        (tenth / 10).toFixed(1),
      );
      parts.push(level(tenth / 10, "rule"), label);
    }
    const stride = [1, 2, 5].find((steps) => x(steps) - x(0) >= PIXELS_A_TICK) ?? 10;
    for (let step = 0; step <= last; step += stride)
      parts.push(svg("text", { x: x(step), y: HEIGHT - 5, "text-anchor": "middle" }, step));
    parts.push(
      level(threshold, "threshold"),
      svg("text", { x: x(0) + 6, y: y(threshold) - 5 }, "solved from here up"),
    );
    parts.push(
      svg("line", { class: "cursor", x1: x(marked), x2: x(marked), y1: y(1), y2: y(lowestTenth / 10) }),
    );
    const lines = paths.map(({ kind }, i) => {
      const dots = scores[i].map((iou, step) =>
        svg("circle", { cx: x(step), cy: y(iou), r: step === marked ? 5.5 : 3 }),
      );
      return svg(
        "g",
        { class: kind },
        svg("polyline", { points: scores[i].map((iou, step) => [x(step), y(iou)]).join(" ") }),
        dots,
      );
    });
    chart.replaceChildren(...parts, ...lines.reverse());
  }

  const key = el(
    "p",
    { class: "key-list" },
    paths.map(({ name, kind }) => el("span", { class: kind }, name)),
  );
  const element = el(
    "section",
    { class: "card curve" },
    el("div", { class: "path-head" }, el("h2", {}, "IoU by step"), key),
    chart,
    iouNote(),
  );
  const observer = new ResizeObserver(draw);
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  return { element, mark: (step) => ((marked = step), draw()) };
}
