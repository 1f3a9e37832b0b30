// Free play, the gallery and the replays: one page, whose screens are named by the address's fragment.
import { call, whenServerReturns } from "../common/api.js";
import { newScreen, show, showError } from "../common/dom.js";
import { resumeGames } from "../common/game.js";
import { rejectsScreen, tasksScreen } from "./gallery.js";
import { leavePlace, returnToPlace } from "./place.js";
import { gameScreen, homeScreen } from "./play.js";
import { episodeScreen, episodesScreen, runsScreen } from "./runs.js";
import { taskScreen } from "./task.js";

// A screen gets `{ id, query, release, signal }` and returns its title and its content.
const SCREENS = [
  [/^\/game\/(\w+)$/, gameScreen, "#/"],
  [/^\/tasks$/, tasksScreen, "#/tasks"],
  [/^\/tasks\/([^/]+)$/, taskScreen, "#/tasks"],
  [/^\/rejects$/, rejectsScreen, "#/rejects"],
  [/^\/runs$/, runsScreen, "#/runs"],
  [/^\/runs\/([\w-]+)$/, episodesScreen, "#/runs"],
  [/^\/runs\/([\w-]+)\/episode$/, episodeScreen, "#/runs"],
  [/^/, homeScreen, "#/"],
];

let overview = null;

async function openRelease() {
  await call("/hello");
  await resumeGames();
  return call("/release");
}

async function route() {
  leavePlace();
  const signal = newScreen();
  const [path, search] = location.hash.slice(1).split("?");
  const [pattern, screen, section] = SCREENS.find(([pattern]) => pattern.test(path));
  for (const link of document.querySelectorAll("header nav a"))
    link.ariaCurrent = link.hash === section ? "page" : null;
  try {
    const content = await screen({
      id: path.match(pattern)[1],
      query: new URLSearchParams(search),
      release: (overview ??= await openRelease()),
      signal,
    });
    if (signal.aborted) return;
    show(...content);
    returnToPlace();
  } catch (error) {
    if (signal.aborted) return;
    showError(error);
    whenServerReturns(route, signal);
  }
}

addEventListener("hashchange", route);
route();
