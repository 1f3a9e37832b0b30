// A participant's way through the study. The server knows where they stand; this page only shows it.
import { call, insist } from "../common/api.js";
import { makeBoard } from "../common/board.js";
import { askFirst, button, el, newScreen, notice, plural, show, showError } from "../common/dom.js";
import { helpButton, instructions } from "../common/help.js";

const OUTCOMES = { solved: "Solved!", stopped: "You gave this one up", ended: "This task has ended" };

const advance = (path, body) => insist(path, body).then(render, showError);
const begin = (standing) => advance("/study/begin", { index: standing.started });

let shownGame = null;

function render(standing) {
  // A doubled click brings the same game twice, and the first board may have moves in hand.
  if (standing.game && standing.game.id === shownGame) return;
  shownGame = standing.game?.id;
  const signal = newScreen();
  showAccount(standing, signal);
  if (standing.code === null) askForCode();
  else if (standing.finished) thank();
  else if (standing.game) play(standing, signal);
  else instruct(standing);
}

function showAccount({ code, finished }, signal) {
  const leave = () => advance("/study/leave", {});
  const warning = "Your moves are saved, but you will need a link from the organiser to come back.";
  const signOut = button(
    "Sign out",
    finished ? leave : () => askFirst("Sign out?", warning, "Sign out", leave, signal),
    "quiet",
  );
  document
    .querySelector("#account")
    .replaceChildren(...(code === null ? [] : [el("span", { class: "tag" }, code), signOut]));
}

function askForCode() {
  const attributes = {
    required: true,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-describedby": "problem",
  };
  const input = el("input", { ...attributes, "data-focus": true });
  const problem = el("p", { id: "problem", class: "problem", role: "alert" });
  async function join(event) {
    event.preventDefault();
    try {
      render(await insist("/study/join", { code: input.value }));
    } catch (error) {
      problem.textContent = error.message;
    }
  }
  const form = el(
    "form",
    { onsubmit: join },
    el("label", {}, "Your code", input),
    problem,
    el("button", { class: "button primary" }, "Continue"),
  );
  const about =
    "This is a study of how people turn objects in their mind. Your moves and their times are recorded under your code.";
  show("Study", el("section", { class: "card narrow" }, el("h1", {}, "Welcome"), el("p", {}, about), form));
}

function instruct(standing) {
  const { practice, tasks, budget } = standing;
  const warmUp = practice ? `You begin with ${plural(practice, "practice task")}. Then come` : "There are";
  const plan = `${warmUp} up to ${plural(tasks, "task")} that count, with one try at each. You can pause at any time and carry on in this browser.`;
  const start = button(practice ? "Start the practice" : "Start", () => begin(standing), "primary");
  show(
    "Instructions",
    el(
      "section",
      { class: "card medium" },
      el("h1", {}, "How to play"),
      instructions(budget),
      el("p", {}, plan),
      start,
    ),
  );
}

function play(standing, signal) {
  const { game, started, practice, tasks, budget } = standing;
  const title =
    started <= practice ? `Practice ${started} of ${practice}` : `Task ${started - practice} of ${tasks}`;

  function onEnd(outcome) {
    const practised = started === practice;
    const last = started > practice && started - practice === tasks;
    const label = practised ? "Start the study" : last ? "Finish" : "Next task";
    // Quick clicks on a direction must not run on into the button that takes its place.
    const next = button(label, (event) => event.detail <= 1 && begin(standing), "primary");
    const detail =
      practised && el("p", {}, "That was the last practice task. From now on, each task counts.");
    board.replaceControls(
      el(
        "div",
        { class: `verdict ${outcome}` },
        el("div", { role: "status" }, el("h2", {}, OUTCOMES[outcome]), detail),
        next,
      ),
    );
    next.focus();
  }

  const heading = el("div", { class: "heading" }, el("h1", {}, title), helpButton(budget, signal));
  const board = makeBoard({
    game,
    heading,
    onEnd,
    onLost: () => ((shownGame = null), advance("/study")),
    signal,
  });
  show(title, board.element);
}

function thank() {
  const text = "You have finished, and every move is saved. On a shared computer, please sign out.";
  show("Thank you", el("section", { class: "card narrow" }, el("h1", {}, "Thank you"), el("p", {}, text)));
}

async function start() {
  const ticket = location.hash.slice(1);
  history.replaceState(null, "", "/");
  await insist("/hello");
  if (ticket) await call("/study/redeem", { ticket }).catch((error) => notice(error.message, 15));
  await advance("/study");
}

addEventListener("hashchange", () => location.reload());
start().catch(showError);
