// Who is taking part in this tab. The server knows where they stand; this page only shows it.
// Tabs share one cookie, so a tab remembers its own participant and names them in all that it does.
// If somebody else signs in, the tab stops. It never turns into anybody's tab unasked.
import { call, insist } from "../common/api.js";
import { askFirst, button, newScreen, showError, showMessage, whenTabReturns } from "../common/dom.js";
import { askForCode, askWho, instruct, play, showAccount, thank } from "./screens.js";

const PARTICIPANT = "rota-participant";
const LEFT_AT = "rota-left-at";
const RELOAD_MS = 20000;
const SIGNED_OUT = "You have been signed out.";
const MOVED =
  "This browser was signed out, because your link from the organiser was opened in another browser or on " +
  "another device. Your moves are saved. Carry on there, or ask the organiser for a new link.";

const otherTabs = new BroadcastChannel("rota-study");
let shownGame = null;

/** Clear the window for a new screen, and return that screen's signal. */
function clear() {
  shownGame = null;
  showAccount({ code: null });
  return newScreen();
}

function render(standing) {
  const own = sessionStorage.getItem(PARTICIPANT);
  if (standing.code === null) welcome(own && (standing.moved ? MOVED : SIGNED_OUT));
  else if (own === null) whoIsThere(standing.code);
  else if (own !== standing.code) stop(own, standing.code);
  // A doubled click brings the same game twice.
  else if (!standing.game || standing.game.id !== shownGame) takePart(standing);
}

const refresh = () => insist("/study").then(render, showError);

// A link stays in the address until it is settled whose tab this is, so that a reload asks again.
const forgetLink = () => history.replaceState(null, "", "/");

/** Make this the tab of whoever has just given their code or link, and let the other tabs look again. */
function adopt(standing) {
  forgetLink();
  sessionStorage.setItem(PARTICIPANT, standing.code);
  otherTabs.postMessage(null);
  render(standing);
}

function takePart(standing) {
  const { code, game, started } = standing;
  const signal = clear();
  shownGame = game?.id;

  const act = (path, body) => insist(path, { ...body, participant: code }).then(render, refresh);
  const begin = () => act("/study/begin", { index: started });
  const leave = () => act("/study/leave", {}).then(() => otherTabs.postMessage(null));
  async function lookAgain() {
    const now = await call("/study").catch(() => standing);
    if (now.code !== code && !signal.aborted) render(now);
  }
  otherTabs.addEventListener("message", lookAgain, { signal });
  whenTabReturns(lookAgain, signal);

  showAccount(standing, leave, signal);
  if (standing.finished) thank();
  else if (game) play(standing, begin, refresh, signal);
  else instruct(standing, begin);
}

/** Ask for a code. Once one is admitted, it signs out `present`, if that is given. */
function welcome(reason, present, typed) {
  clear();
  sessionStorage.removeItem(PARTICIPANT);
  async function join(code) {
    try {
      adopt(await insist("/study/join", { code, participant: present ?? "" }));
    } catch (error) {
      if (error.status !== 409) throw error;
      const now = await insist("/study");
      return now.code === null ? join(code) : whoIsThere(now.code, code);
    }
  }
  askForCode(join, reason, typed);
}

/** Somebody is signed in at this browser, but did not sign in at this tab. */
function whoIsThere(present, typed) {
  clear();
  askWho(present, () => carryOnAs(present), someoneElse(present, typed));
}

/** The way on for a newcomer, from any screen that names the participant who is signed in. */
function someoneElse(present, typed) {
  const warning =
    `Entering your own code signs ${present} out. Their moves are saved, ` +
    "and the organiser can give them a link to come back.";
  return button("I am someone else", () => (forgetLink(), welcome(warning, present, typed)));
}

/** Make this the tab of `code`, if they are still the one who is signed in. */
function carryOnAs(code) {
  forgetLink();
  sessionStorage.setItem(PARTICIPANT, code);
  refresh();
}

function stop(own, present) {
  const signal = clear();
  const text =
    `This tab was ${own}'s, but this browser is now signed in as ${present}. ` +
    `If you are ${own}, your moves are saved: ask the organiser for a link to carry on.`;
  const warning = `Every move that you make here will count as ${present}'s.`;
  const carryOn = () => carryOnAs(present);
  const ask = () => askFirst(`Are you ${present}?`, warning, "Yes, carry on", carryOn, signal);
  showMessage("This tab has stopped", text, button(`I am ${present}`, ask), someoneElse(present));
}

/** Follow a link from the organiser. If that would sign somebody else out, ask first. */
async function followLink(ticket) {
  const { code: present } = await insist("/study");
  const stay = button(`Stay as ${present}`, () => carryOnAs(present));
  function failed(error) {
    const text = `${error.message} ${present} is signed in here.`;
    if (present === null) welcome(error.message);
    else showMessage("This link did not work", text, stay, someoneElse(present));
  }
  let redeeming;
  const redeem = () =>
    (redeeming ??= insist("/study/redeem", { ticket, participant: present ?? "" }).then(adopt, failed));

  const holder = await insist("/study/holder", { ticket }).catch(failed);
  if (!holder) return;
  // The link has done its work here. Anybody may have found it in the browser's history since.
  if (holder.spent) return forgetLink(), refresh();
  if (present === null || present === holder.code) return redeem();
  const text =
    `This link is for ${holder.code}, but this browser is signed in as ${present}. If you switch, ` +
    `${present} is signed out. Their moves are saved, but they will need a link from the organiser ` +
    "to come back.";
  const change = button(`Switch to ${holder.code}`, redeem, "danger");
  showMessage(`Switch to ${holder.code}?`, text, change, stay, someoneElse(present));
}

async function start() {
  // Only after a reload is it sure to be the same person. A browser may call a reopened tab a reload too.
  const isReload = performance.getEntriesByType("navigation")[0].type === "reload";
  const isAtOnce = Date.now() - sessionStorage.getItem(LEFT_AT) < RELOAD_MS;
  if (!(isReload && isAtOnce)) sessionStorage.removeItem(PARTICIPANT);
  const ticket = location.hash.slice(1);
  await insist("/hello");
  await (ticket ? followLink(ticket) : refresh());
}

addEventListener("hashchange", () => location.reload());
addEventListener("pagehide", () => sessionStorage.setItem(LEFT_AT, Date.now()));
// Back may bring the whole page back, as it was.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  clear();
  sessionStorage.removeItem(PARTICIPANT);
  location.reload();
});
start().catch(showError);
