// Draws the episodes a page at a time. Every piece of a run's text goes in through textContent.
"use strict";

const PAGE = 10;
const FRAME_PIXELS = 96;
const FILTERS = ["run", "ending", "search"];
const byId = (id) => document.getElementById(id);
const runs = JSON.parse(byId("data").textContent);
let matches = [];

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

function drawFrame(strip, episode, moves, index) {
  const frame = add(strip, "li");
  const views = add(frame, "div", "views");
  for (const [kind, source] of (episode.pictures ?? []).entries()) {
    const image = add(add(views, "div", "view"), "img");
    image.alt = `${kind ? "Silhouette" : "Shaded view"} after ${index} steps`;
    image.src = source;
    image.style.marginLeft = `${-index * FRAME_PIXELS}px`;
  }
  const off = episode.errors.length ? `, ${episode.errors[index]}°` : "";
  add(frame, "div", "quiet", `IoU ${episode.ious[index].toFixed(3)}${off}`).title = "IoU and pose error";
  if (index === moves.length) {
    add(frame, "div", "move", episode.end);
    return;
  }
  const closer = episode.closer[index] === "C";
  const move = `${closer ? "▲" : "▼"}${moves[index].replace(":", " ")}`;
  add(frame, "div", closer ? "move closer" : "move farther", move).title = `Step ${index + 1}`;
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
  add(add(article, "h3", "", episode.id), "span", "quiet", facts.join(" · "));
  const strip = add(article, "ol", Object.keys(episode.cots).length ? "strip reasoned" : "strip");
  strip.tabIndex = 0;
  const moves = episode.moves.split(" ").filter(Boolean);
  for (let index = 0; index <= moves.length; index++) drawFrame(strip, episode, moves, index);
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
  matches = episodes.filter(
    (episode) =>
      (!ending || episode.end === ending) && texts(episode).some((text) => text.toLowerCase().includes(wanted)),
  );
  const pictured = episodes.filter((episode) => episode.pictures).length;
  const note = pictured < episodes.length ? `. ${pictured} have pictures (see --pictures and --release).` : "";
  byId("count").textContent = `${matches.length} of ${episodes.length} episodes${note}`;
  byId("strips").replaceChildren();
  showUpTo(count);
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
    remember();
  });
}
byId("more").addEventListener("click", () => {
  showUpTo(byId("strips").childElementCount + PAGE);
  remember();
});
// A link to a section starts a new entry in the history.
addEventListener("hashchange", remember);

history.state?.values.forEach((value, index) => (byId(FILTERS[index]).value = value));
// The report may have been written anew since, without that run.
if (byId("run").selectedIndex < 0) byId("run").selectedIndex = 0;
filter(history.state?.count);
