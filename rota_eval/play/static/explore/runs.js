// Recorded runs: the list, a run's episodes, and one episode step by step.
import { call } from "../common/api.js";
import { el, plural, table } from "../common/dom.js";
import { moveBadge, moveText } from "../common/moves.js";
import { makeStepper } from "../common/views.js";
import { makeCurve } from "./curve.js";
import { choiceField, makeListing, searchField } from "./listing.js";
import { END_NAMES, iouNote, iouText, makePath, stallNote, verdictText } from "./paths.js";

export async function runsScreen() {
  const { runs } = await call("/runs");
  const row = (run) => [
    el("a", { href: `#/runs/${run.id}` }, run.run),
    run.player,
    run.errors ? `${run.episodes - run.errors} scored, ${run.errors} in error` : run.episodes,
    run.success_pct === null ? "–" : `${run.success_pct.toFixed(1)}%`,
    run.final_iou === null ? "–" : iouText(run.final_iou),
    run.rotations?.toFixed(1) ?? "–",
  ];
  const heading = el("h1", {}, "Runs");
  if (!runs.length) {
    const command = el("code", {}, "rota play --replay RUN");
    const hint = el("p", { class: "empty" }, "To replay a recorded run, start the server with ", command, ".");
    return ["Runs", heading, hint];
  }
  const errors = "An episode that ended in an error, such as a failed request, counts in none of the scores.";
  return [
    "Runs",
    heading,
    table("Runs", ["Run", "Player", "Episodes", "Success", "Final IoU", "Rotations"], runs.map(row)),
    runs.some((run) => run.errors) && el("p", { class: "note" }, errors),
    iouNote(),
  ];
}

const attempt = ({ participant, repeat }) => participant ?? `repeat ${repeat}`;

export async function episodesScreen({ id, query, signal }) {
  const fields = () => [
    searchField("Name", "Icon, task id or participant"),
    choiceField("End", "end_reason", [["failure", "Any failure"], ...Object.entries(END_NAMES)]),
  ];
  const row = (episode) => [
    el(
      "a",
      { href: `#/runs/${id}/episode?${new URLSearchParams({ episode_id: episode.episode_id })}` },
      episode.icon,
    ),
    attempt(episode),
    el("span", { class: `tag ${episode.end_reason}` }, END_NAMES[episode.end_reason]),
    episode.rotations,
    iouText(episode.final_iou),
  ];
  const render = (episodes) =>
    table("Episodes", ["Task", "Attempt", "End", "Rotations", "Final IoU"], episodes.map(row));
  const { first, element } = await makeListing({
    path: `/runs/${id}`,
    query,
    fields,
    noun: "episode",
    render,
    signal,
  });
  const heading = el("h1", {}, first.run, " ", el("span", { class: "tag" }, first.player));
  return [first.run, heading, element, iouNote()];
}

const GAINS = { 1: "gained one", 0: "gained nothing", [-1]: "lost one" };

/** What a move did to the shortest path, and a better one if it was wasted. */
function worth({ moves_left_before: left, moves_gained: gained, better_move: better }) {
  if (left === null) return null;
  const [direction, angle] = better?.split(":") ?? [];
  return el(
    "p",
    { class: "worth" },
    `The shortest path had ${plural(left, "move")} left${gained === null ? "" : `, and this ${GAINS[gained]}`}.`,
    better && ` Better: ${moveText({ direction, angle })}.`,
  );
}

/** The move that led to this step, and what the player said of it. The last step also has the verdict. */
function reasoning(episode, step) {
  const [decision, { move }] = [episode.steps[step - 1], episode.played.frames[step]];
  const ending = step === episode.played.frames.length - 1 && [
    el("h2", {}, verdictText(episode.end_reason, episode.rotations)),
    el("p", { class: "words" }, episode.end_detail ?? ""),
  ];
  if (!decision) return ending || [el("p", { class: "muted" }, "Choose a move to read the reasoning behind it.")];
  const fold = (title, text) =>
    el("details", {}, el("summary", {}, title), el("pre", { class: "words" }, text));
  const time = decision.seconds === null ? "" : `, after ${decision.seconds.toFixed(1)} s`;
  return [
    el("p", { class: "eyebrow" }, `Decision ${step}${time}`),
    el("h2", { class: "decision" }, move.angle ? moveBadge(move).firstChild : null, moveText(move)),
    decision.cot
      ? el("p", { class: "words" }, decision.cot)
      : el("p", { class: "muted" }, "No reasoning was recorded."),
    worth(decision),
    decision.reply && fold("Raw reply", decision.reply),
    ...decision.rejected_replies.map((reply) => fold("Rejected reply", reply)),
    ...(ending || []),
  ].filter(Boolean);
}

export async function episodeScreen({ id, query, signal }) {
  const episode = await call(`/runs/${id}/episode?${query}`);
  const played = { name: episode.player, kind: "played", film: episode.played };
  const curve = makeCurve(
    [played, { name: "Shortest path", kind: "reference", film: episode.reference }],
    signal,
  );
  const path = makePath(played, (step) => stepper.go(step));
  const aside = el("section", { class: "card reasoning", "aria-label": "Reasoning", "aria-live": "polite" });
  const stepInAddress = () => Number(query.get("step")) || 0;
  function onStep(step) {
    path.show(step);
    curve.mark(step);
    aside.replaceChildren(...reasoning(episode, step));
    if (signal.aborted || step === stepInAddress()) return;
    query.set("step", step);
    history.replaceState(history.state, "", `#/runs/${id}/episode?${query}`);
  }
  const stepper = makeStepper(episode.played.frames.length - 1, onStep, signal);
  stepper.go(stepInAddress());
  stepper.slider.dataset.focus = "";

  const links = [
    el("a", { href: `#/runs/${episode.id}` }, episode.run),
    " · ",
    el("a", { href: `#/tasks/${episode.task_id}` }, episode.task_id),
  ];
  const about = el(
    "p",
    { class: "muted" },
    links,
    ` · ${attempt(episode)} · ${verdictText(episode.end_reason, episode.rotations)}`,
  );
  const heading = el("div", {}, el("h1", {}, episode.icon), about, stallNote(episode.played));
  const replay = el(
    "div",
    { class: "with-aside" },
    el("div", { class: "card stack" }, stepper.element, path.element),
    aside,
  );
  return [episode.icon, el("div", { class: "stack" }, heading, replay, curve.element)];
}
