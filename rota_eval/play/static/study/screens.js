// The screens of a participant's way through the study. They only show what they are given.
import { makeBoard } from "../common/board.js";
import { askFirst, button, el, focusAtRest, plural, show, showMessage } from "../common/dom.js";
import { openGame } from "../common/game.js";
import { helpButton, instructions } from "../common/help.js";

const OUTCOMES = { solved: "Solved!", stopped: "You gave this one up", ended: "This task has ended" };

export function showAccount({ code, finished }, leave, signal) {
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

/** `join(code)` may throw an error to show. `reason` is a line above the form, and `typed` fills it in. */
export function askForCode(join, reason, typed) {
  const attributes = {
    required: true,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    "aria-describedby": "problem",
  };
  const input = el("input", { ...attributes, value: typed, "data-focus": true });
  const problem = el("p", { id: "problem", class: "problem", role: "alert" });
  function onsubmit(event) {
    event.preventDefault();
    join(input.value).catch((error) => (problem.textContent = error.message));
  }
  const form = el(
    "form",
    { onsubmit },
    el("label", {}, "Your code", input),
    problem,
    el("button", { class: "button primary" }, "Continue"),
  );
  const about =
    "This is a study of how people turn objects in their mind. Your moves and their times are recorded under your code.";
  const why = reason && el("p", { class: "reason", role: "status" }, reason);
  const content = [el("h1", {}, "Welcome"), why, el("p", {}, about), form];
  show("Study", el("section", { class: "card narrow" }, content));
}

/** Neither button has the focus, so that a stray Enter answers for nobody. */
export function askWho(code, carryOn, someoneElse) {
  const text = `This browser is signed in as ${code}. Every move made under that code counts as theirs.`;
  showMessage(`Carry on as ${code}?`, text, button(`Carry on as ${code}`, carryOn), someoneElse);
}

export function instruct({ practice, tasks, budget }, begin) {
  const warmUp = practice ? `You begin with ${plural(practice, "practice task")}. Then come` : "There are";
  const plan = `${warmUp} up to ${plural(tasks, "task")} that count, with one try at each. You can pause at any time and carry on in this browser.`;
  const start = button(practice ? "Start the practice" : "Start", begin, "primary");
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

export function play({ code, game, started, practice, tasks, budget }, begin, onLost, signal) {
  const title =
    started <= practice ? `Practice ${started} of ${practice}` : `Task ${started - practice} of ${tasks}`;

  function onEnd(outcome) {
    const practised = started === practice;
    const last = started > practice && started - practice === tasks;
    const label = practised ? "Start the study" : last ? "Finish" : "Next task";
    const next = button(label, begin, "primary");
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
    focusAtRest(next, signal);
  }

  const heading = el("div", { class: "heading" }, el("h1", {}, title), helpButton(budget, signal));
  const board = makeBoard({ game: openGame(game, code), heading, onEnd, onLost, signal });
  show(title, board.element);
}

export function thank() {
  const text = "You have finished, and every move is saved. On a shared computer, please sign out.";
  showMessage("Thank you", text);
}
