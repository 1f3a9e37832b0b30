// Free play: the front page, a game, and the look back at it.
import { call } from "../common/api.js";
import { makeBoard } from "../common/board.js";
import { button, el, notice, plural, show, showError } from "../common/dom.js";
import { helpButton, instructions } from "../common/help.js";
import { makeCurve } from "./curve.js";
import { comparePaths, verdictText } from "./paths.js";

let starting = false;

/** With no task, a random one. */
export async function startGame(taskId = null) {
  if (starting) return;
  starting = true;
  try {
    location.hash = `#/game/${(await call("/games", { task_id: taskId })).id}`;
  } catch (error) {
    notice(error.message, 5);
  }
  starting = false;
}

export function homeScreen({ release }) {
  const random = button("Play a random task", () => startGame(), "primary large");
  const pick = el("a", { class: "button large", href: "#/tasks" }, `Pick one of ${release.tasks}`);
  random.dataset.focus = "";
  const pitch =
    "Each object is a ball, cut to the outline of an icon and then turned at random. Turn it back until the icon appears.";
  const hero = el(
    "section",
    { class: "hero" },
    el("h1", {}, "Find the view that fits"),
    el("p", { class: "muted" }, pitch),
    el("div", { class: "actions" }, random, pick),
  );
  return ["Play", hero, el("section", { class: "card medium" }, instructions(release.budget))];
}

export async function gameScreen({ id, signal }) {
  const game = await call(`/games/${id}`);
  if (game.outcome) return reviewScreen(id, signal);
  const onEnd = () =>
    reviewScreen(id, signal).then((content) => signal.aborted || show(...content), showError);
  const stall = el("p", {}, "A task also ends when the match has not improved for many moves in a row.");
  const heading = el(
    "div",
    { class: "heading" },
    el("h1", {}, "Free play"),
    helpButton(game.budget, signal, stall),
  );
  return ["Free play", makeBoard({ game, heading, onEnd, onLost: showError, signal }).element];
}

async function reviewScreen(id, signal) {
  const { task_id: taskId, icon, played, reference } = await call(`/games/${id}/review`);
  const another = button("Play another", () => startGame(), "primary");
  another.dataset.focus = "";
  const about = el(
    "p",
    {},
    el("a", { href: `#/tasks/${taskId}` }, icon),
    ` · the shortest known path has ${plural(reference.rotations, "move")}`,
  );
  const title = verdictText(played.end_reason, played.rotations);
  const actions = el(
    "div",
    { class: "actions" },
    another,
    button("Try again", () => startGame(taskId)),
  );
  const verdict = el(
    "div",
    { class: `verdict ${played.end_reason === "success" ? "solved" : ""}` },
    el("div", {}, el("h1", {}, title), about),
    actions,
  );
  const paths = [
    { name: "Your path", kind: "played", film: played },
    { name: "Shortest path", kind: "reference", film: reference },
  ];
  const curve = makeCurve(paths, signal);
  return [
    title,
    el("div", { class: "stack" }, verdict, comparePaths(paths, curve.mark, signal), curve.element),
  ];
}
