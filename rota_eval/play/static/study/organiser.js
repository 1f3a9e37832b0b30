// Progress by block and by participant. The key is in the address's fragment, which stays out of logs.
import { Refusal, call, sayWaiting } from "../common/api.js";
import {
  askFirst,
  button,
  el,
  newScreen,
  notice,
  openDialog,
  plural,
  show,
  showMessage,
  table,
} from "../common/dom.js";

const REFRESH_MS = 2000;
const ELSEWHERE = "If participants reach this server by another address, put that in front of the #.";
const signal = newScreen();
const key = location.hash.slice(1);

// The key changes when the server starts again. The pass that this tab gets for it carries on.
const PASS = `rota-pass-${key}`;
const ask = (path, body) =>
  call(`/organiser${path}`, body, { Authorization: `Bearer ${sessionStorage.getItem(PASS) ?? key}` });

async function getPass() {
  // A server with a full disk gives no pass, and its progress is still worth seeing.
  const reply = await ask("/pass", {}).catch(() => null);
  if (reply) sessionStorage.setItem(PASS, reply.pass);
}

const bar = (done, all) =>
  el(
    "span",
    { class: "progress" },
    el("meter", { value: done, max: all || 1, "aria-hidden": "true" }),
    `${done} / ${all}`,
  );

let asking = false;

/** One request at a time, since a second would replace the link that the first one shows. */
function alone(action) {
  if (asking) return;
  asking = true;
  action()
    .catch((error) => notice(error.message, 5))
    .finally(() => (asking = false));
}

async function offerLink(code) {
  const { participants } = await ask("/progress");
  if (!participants.some((it) => it.code === code && it.link_waiting)) return makeLink(code);
  const detail = `${code} has a link that has not been opened yet. It stops working if you make another.`;
  askFirst("Replace the earlier link?", detail, "Replace it", () => alone(() => makeLink(code)), signal);
}

async function makeLink(code) {
  const { ticket } = await ask("/ticket", { code });
  const link = el("input", {
    readonly: true,
    value: `${location.origin}/#${ticket}`,
    onfocus: () => link.select(),
  });
  const text =
    "It works once. The browser that opens it carries on where this participant stands, and their old browser is signed out.";
  const close = el(
    "div",
    { class: "actions" },
    button("Close", () => dialog.close()),
  );
  const dialog = openDialog(
    `A link for ${code}`,
    [el("p", {}, text), el("label", {}, "Link", link), el("p", { class: "muted" }, ELSEWHERE), close],
    signal,
  );
}

const needsLink = ({ finished, signed_in: signedIn }) => !finished && !signedIn;

function stateOf(participant) {
  if (participant.finished) return "Finished";
  if (needsLink(participant)) return el("strong", { class: "problem" }, "Signed out: needs a link");
  if (participant.idle_minutes >= 2) return `Idle for ${participant.idle_minutes} min`;
  return participant.block === null ? "Practising" : "Playing";
}

function participantRow(participant, blocks) {
  const { code, block, episodes } = participant;
  const link = button("New link", () => alone(() => offerLink(code)), "quiet");
  link.setAttribute("aria-label", `New link for ${code}`);
  return [
    code,
    block === null ? "–" : block + 1,
    block === null ? "–" : bar(episodes, blocks[block].tasks),
    stateOf(participant),
    link,
  ];
}

function listOfAbsent(codes) {
  const items = codes.map((code) => el("li", { class: "tag" }, code));
  return [el("h2", {}, "Not joined yet"), el("ul", { class: "codes", "aria-label": "Not joined yet" }, items)];
}

function describe({ blocks, participants, not_joined: notJoined }) {
  const signedOut = participants.filter(needsLink).length;
  const counts = [
    plural(participants.length, "participant"),
    `${participants.filter((participant) => participant.finished).length} finished`,
    signedOut > 0 && `${signedOut} signed out before the end`,
  ];
  const absent = notJoined.length ? ` ${plural(notJoined.length, "code")} not used yet.` : "";
  const blockRows = blocks.map((block, i) => [
    i + 1,
    block.tasks,
    block.participants,
    block.finished,
    bar(block.episodes, block.tasks * block.participants),
  ]);
  const rows = participants.map((participant) => participantRow(participant, blocks));
  return [
    el("p", { class: "muted" }, `${counts.filter(Boolean).join(", ")}.${absent}`),
    el("h2", {}, "Blocks"),
    table("Blocks", ["Block", "Tasks", "Participants", "Finished", "Episodes played"], blockRows),
    el("h2", {}, "Participants"),
    rows.length
      ? table("Participants", ["Code", "Block", "Episodes played", "State", "Link"], rows)
      : el("p", { class: "empty" }, "Nobody has joined yet."),
    ...(notJoined.length ? listOfAbsent(notJoined) : []),
  ];
}

const content = el("div", { class: "stack" });
let shown = "";

async function refresh() {
  if (!sessionStorage.getItem(PASS)) await getPass();
  try {
    const progress = await ask("/progress");
    notice("");
    if (JSON.stringify(progress) !== shown) {
      const focused = document.activeElement.getAttribute("aria-label");
      content.replaceChildren(...describe(progress));
      [...content.querySelectorAll("button")]
        .find((node) => node.getAttribute("aria-label") === focused)
        ?.focus();
      shown = JSON.stringify(progress);
    }
  } catch (error) {
    if (error instanceof Refusal) {
      notice("");
      newScreen();
      return showMessage("This link does not work", error.message);
    }
    sayWaiting(error.message);
  }
  setTimeout(refresh, REFRESH_MS);
}

addEventListener("hashchange", () => location.reload());
show("Study progress", el("h1", {}, "Study progress"), content);
refresh();
