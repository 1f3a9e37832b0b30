// One task: its icon, its solid and its reference path.
import { call } from "../common/api.js";
import { button, el, plural } from "../common/dom.js";
import { makeStepper } from "../common/views.js";
import { allNames } from "./gallery.js";
import { iouNote, iouText, makePath } from "./paths.js";
import { makeStarter } from "./play.js";
import { makeSolid } from "./solid.js";

const figure = (content, caption, kind = "") =>
  el("figure", { class: `view ${kind}` }, content, el("figcaption", {}, caption));

function facts(task) {
  const family = el(
    "a",
    { href: `#/tasks?${new URLSearchParams({ family: task.family })}` },
    plural(task.family_size, "task"),
  );
  const rows = [
    ["Task", task.task_id],
    ["Split", task.split],
    ["Family", task.family_size > 1 ? family : "no look-alike"],
    ["Initial IoU", iouText(task.initial_iou)],
    ["Reference length", task.reference_length],
    ["Published length", task.published_length],
    ["Source", task.source],
    ["Author", task.author],
    ["Licence", task.license],
  ];
  return el(
    "dl",
    { class: "card" },
    rows
      .filter(([, value]) => value !== null)
      .map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))),
  );
}

export async function taskScreen({ id, signal }) {
  const [task, mesh] = await Promise.all([call(`/tasks/${id}`), call(`/tasks/${id}/mesh`)]);
  const { frames, target } = task.reference;
  const solid = makeSolid(mesh);
  const pictures = [
    figure(el("img", { src: `/api/tasks/${id}/icon.png`, alt: "The source icon" }), "Source icon", "icon"),
    figure(el("img", { src: target, alt: "The solid's front view" }), "Front view"),
    figure(solid.element, "The solid: drag to turn it", "solid"),
  ];
  const path = makePath({ name: "Reference path", kind: "reference", film: task.reference }, (step) =>
    stepper.go(step),
  );
  const stepper = makeStepper(
    frames.length - 1,
    (step) => (path.show(step), solid.setPose(frames[step].pose)),
    signal,
  );
  stepper.go(0);
  solid.setPose();

  const startGame = makeStarter(signal);
  const heading = el(
    "div",
    { class: "title-row" },
    el("h1", {}, allNames(task.icon, task.other_names)),
    button("Play this task", () => startGame(task.task_id), "primary"),
  );
  const below = el(
    "div",
    { class: "with-aside" },
    el("div", { class: "card stack" }, path.element, stepper.element),
    facts(task),
  );
  return [
    task.icon,
    heading,
    el("div", { class: "stack" }, el("div", { class: "views showcase" }, pictures), below, iouNote()),
  ];
}
