// Draws the episodes a page at a time. Every piece of a run's text goes in through textContent.
"use strict";

const PAGE = 10;
const FILTERS = ["run", "ending", "search"];
const GAINS = { 1: ["▲", "closer"], 0: ["●", ""], [-1]: ["▼", "farther"] };
const byId = (id) => document.getElementById(id);
const runs = JSON.parse(byId("data").textContent);
let matches = [];
// The episode and the frame that are enlarged.
let enlarged = null;

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

const movesOf = (episode) => episode.moves.split(" ").filter(Boolean);

// The address of an episode, or of one of its frames. It names the run, whose place in the list may change.
function address(episode, step) {
  const names = { run: byId("run").value, episode: episode.id };
  return `#${new URLSearchParams(step === undefined ? names : { ...names, step })}`;
}

function drawFrame(frame, episode, index, isLink) {
  const moves = movesOf(episode);
  const views = add(frame, isLink && episode.pictures ? "a" : "div", "views");
  if (isLink) views.href = address(episode, index);
  for (const [kind, source] of (episode.pictures ?? []).entries()) {
    const image = add(add(views, "div", "view"), "img");
    image.alt = `${kind ? "Silhouette" : "Shaded view"} after ${index} steps`;
    image.src = source;
    image.style.marginLeft = `${-index * 100}%`;
  }
  const off = episode.errors.length ? `, ${episode.errors[index]}°` : "";
  add(frame, "div", "quiet", `IoU ${episode.ious[index].toFixed(3)}${off}`).title = "IoU and pose error";
  const [left, after] = episode.left.slice(index, index + 2);
  if (left) add(frame, "div", "left", `${left} move${left === 1 ? "" : "s"} left`);
  if (index === moves.length) {
    add(frame, "div", "move", episode.end);
    return;
  }
  const [sign, kind] = (left && after !== null && GAINS[left - after]) || ["", ""];
  add(frame, "div", `move ${kind}`, sign + moves[index].replace(":", " ")).title = `Step ${index + 1}`;
  const better = episode.better[index + 1];
  if (better) add(frame, "div", "better quiet", `Better: ${better.replace(":", "\u00a0")}`);
  if (episode.cots[index + 1]) add(frame, "div", "words", episode.cots[index + 1]);
  for (const reply of episode.rejected[index + 1] ?? []) {
    const details = add(frame, "details");
    add(details, "summary", "quiet", "Rejected reply");
    add(details, "div", "words", reply || "(empty)");
  }
}

function drawEpisode(episode) {
  const article = add(byId("strips"), "article", "episode");
  const facts = [
    episode.icon,
    episode.end,
    `rotations: ${episode.rotations}`,
    `reference: ${episode.reference}`,
  ];
  const heading = add(article, "h3");
  add(heading, "a", "", episode.id).href = address(episode);
  add(heading, "span", "quiet", facts.join(" · "));
  const strip = add(article, "ol", Object.keys(episode.cots).length ? "strip reasoned" : "strip");
  strip.tabIndex = 0;
  for (let index = 0; index <= movesOf(episode).length; index++) drawFrame(add(strip, "li"), episode, index, true);
  if (episode.detail) add(article, "pre", "words", episode.detail);
}

function showUpTo(count) {
  matches.slice(byId("strips").childElementCount, count).forEach(drawEpisode);
  byId("more").hidden = count >= matches.length;
}

function filter(count = PAGE) {
  const episodes = runs[byId("run").selectedIndex];
  const ending = byId("ending").value;
  const wanted = byId("search").value.trim().toLowerCase();
  const texts = (episode) => [episode.id, episode.icon, ...Object.values(episode.cots)];
  // An episode in error is not scored, so it is no failure.
  const endsAsWanted = ({ end }) => (ending === "failure" ? !["success", "error"].includes(end) : !ending || end === ending);
  matches = episodes.filter(
    (episode) => endsAsWanted(episode) && texts(episode).some((text) => text.toLowerCase().includes(wanted)),
  );
  const pictured = episodes.filter((episode) => episode.pictures).length;
  const note = pictured < episodes.length ? `. ${pictured} have pictures (see --pictures and --release).` : "";
  byId("count").textContent = `${matches.length} of ${episodes.length} episodes${note}`;
  byId("strips").replaceChildren();
  showUpTo(count);
}

function enlarge(episode, step) {
  enlarged = { episode, step };
  const last = movesOf(episode).length;
  byId("frame").replaceChildren();
  add(byId("frame"), "h3", "", `${episode.id}, after ${step} of ${last} steps`);
  drawFrame(byId("frame"), episode, step, false);
  byId("earlier").disabled = step === 0;
  byId("later").disabled = step === last;
  if (!byId("enlarged").open) byId("enlarged").showModal();
  history.replaceState(history.state, "", address(episode, step));
}

function turnPage(by) {
  if (!byId(by < 0 ? "earlier" : "later").disabled) enlarge(enlarged.episode, enlarged.step + by);
}

// Shows the episode or the frame that the address names, and changes the filters only if they hide it.
function followAddress() {
  const named = new URLSearchParams(location.hash.slice(1));
  if (!named.has("step")) byId("enlarged").close();
  if (!named.has("episode")) return;
  const run = [...byId("run").options].findIndex((option) => option.value === named.get("run"));
  const episode = runs[run]?.find(({ id }) => id === named.get("episode"));
  if (!episode) {
    byId("count").textContent = "The episode of this link is not in this report.";
    byId("episodes").scrollIntoView();
    return;
  }
  if (!matches.includes(episode)) {
    byId("run").selectedIndex = run;
    byId("ending").value = "";
    // Far down a long run, a search is quicker than drawing all that comes before.
    byId("search").value = runs[run].indexOf(episode) < PAGE ? "" : episode.id;
    filter();
  }
  const place = matches.indexOf(episode);
  showUpTo(Math.max(place + 1, byId("strips").childElementCount));
  const step = Number.parseInt(named.get("step"), 10);
  const isFrame = step >= 0 && step <= movesOf(episode).length;
  byId("strips").children[place].scrollIntoView({ block: isFrame ? "nearest" : "start" });
  if (isFrame) enlarge(episode, step);
}

// The filters and the length of the list are kept in the history, so that Back brings both back together.
// Left to itself, a browser restores the filters alone, and only after this script has run.
function remember() {
  const values = FILTERS.map((id) => byId(id).value);
  history.replaceState({ values, count: Math.max(PAGE, byId("strips").childElementCount) }, "");
}

for (const id of FILTERS) {
  byId(id).addEventListener("input", () => {
    filter();
    // A link to an episode would undo the new filters at the next reload.
    if (location.hash.includes("episode=")) history.replaceState(null, "", "#episodes");
    remember();
  });
}
byId("more").addEventListener("click", () => {
  showUpTo(byId("strips").childElementCount + PAGE);
  remember();
});
// A link to a section starts a new entry in the history.
addEventListener("hashchange", () => {
  followAddress();
  remember();
});
byId("earlier").addEventListener("click", () => turnPage(-1));
byId("later").addEventListener("click", () => turnPage(1));
byId("close").addEventListener("click", () => byId("enlarged").close());
addEventListener("keydown", ({ key }) => {
  if (byId("enlarged").open && ["ArrowLeft", "ArrowRight"].includes(key)) turnPage(key === "ArrowLeft" ? -1 : 1);
});
byId("enlarged").addEventListener("close", () => {
  const isStillNamed = !byId("enlarged").open && location.hash.includes("&step=");
  if (isStillNamed) history.replaceState(history.state, "", address(enlarged.episode));
});

history.state?.values.forEach((value, index) => (byId(FILTERS[index]).value = value));
// The report may have been written anew since, without that run.
if (byId("run").selectedIndex < 0) byId("run").selectedIndex = 0;
filter(history.state?.count);
followAddress();
