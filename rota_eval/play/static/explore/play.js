// Free play: the front page, a game, and the look back at it.
import { call, insist } from "../common/api.js";
import { makeBoard } from "../common/board.js";
import { button, el, notice, plural, show, showError } from "../common/dom.js";
import { knownGame, openGame } from "../common/game.js";
import { helpButton, instructions } from "../common/help.js";
import { makeCurve } from "./curve.js";
import { IOU_MEANING, comparePaths, stallNote, verdictText } from "./paths.js";

// Free play tells the rules that a study keeps from its participants.
const scoringRules = ({ threshold, stagnation_limit: limit }) => [
  `${IOU_MEANING} A task is solved at ${threshold} or more.`,
  `A game also ends after ${limit} moves in a row with no gain on its best IoU, even with steps left.`,
];

/** A function that starts a game of a task, or of a random one. One screen starts at most one game. */
export function makeStarter(signal) {
  let started = false;
  return async (taskId = null) => {
    if (started || signal.aborted) return;
    started = true;
    try {
      const { id } = await call("/games", { task_id: taskId });
      if (!signal.aborted) location.hash = `#/game/${id}`;
    } catch (error) {
      started = false;
      notice(error.message, 5);
    }
  };
}

function unfinishedGames(games, budget) {
  const tile = ({ id, steps, target }) => {
    // Moves of this tab may still be on their way.
    const left = Math.max(0, budget - Math.max(steps, knownGame(id)?.nextStep ?? 0));
    const link = el(
      "a",
      { class: "tile", href: `#/game/${id}` },
      el("img", { src: target, alt: "", width: 320, height: 320 }),
      el("strong", {}, "Carry on"),
      el("span", { class: "facts" }, `${plural(left, "step")} left`),
    );
    return el("li", {}, link);
  };
  return el(
    "section",
    { class: "card medium unfinished" },
    el("h2", {}, games.length === 1 ? "Your game in progress" : "Your games in progress"),
    el("ul", { class: "tiles" }, games.map(tile)),
  );
}

export async function homeScreen({ release, signal }) {
  const { games } = await call("/games");
  const startGame = makeStarter(signal);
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
  const help = el("section", { class: "card medium" }, instructions(release.budget, scoringRules(release)));
  return ["Play", hero, games.length > 0 && unfinishedGames(games, release.budget), help];
}

export async function gameScreen({ id, release, signal }) {
  // A game that this tab knows is back at once, so that no key is pressed in vain while the server answers.
  const known = knownGame(id);
  known?.catchUp();
  const game = known ?? openGame(await call(`/games/${id}`));
  if (game.outcome) return reviewScreen(id, signal);
  const onEnd = () =>
    reviewScreen(id, signal).then(
      (content) => signal.aborted || show(...content),
      (error) => signal.aborted || showError(error),
    );
  const heading = el(
    "div",
    { class: "heading" },
    el("h1", {}, "Free play"),
    helpButton(game.budget, signal, scoringRules(release)),
  );
  return ["Free play", makeBoard({ game, heading, onEnd, onLost: showError, signal }).element];
}

async function reviewScreen(id, signal) {
  const { task_id: taskId, icon, played, reference } = await insist(`/games/${id}/review`);
  const startGame = makeStarter(signal);
  // No button takes the focus here: a key that was meant for the game would skip this screen.
  const another = button("Play another", () => startGame(), "primary");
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
    el("div", {}, el("h1", {}, title), about, stallNote(played)),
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
