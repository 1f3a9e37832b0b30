// A game as this tab knows it: the frames that the server has confirmed, and the moves on their way there.
// No move waits in a queue. Each is sent at once, together with all before it that are not yet confirmed, and
// the server plays them only on the picture that they were chosen for. So requests may be lost, repeated or
// overtaken. A game outlives the screen that shows it, and its unconfirmed moves outlive the page.
import { RETRY_MS, Refusal, call, insist, sayConnected, sayWaiting } from "./api.js";
import { notice } from "./dom.js";

const OTHER_TAB = "This task moved on in another tab, so moves chosen for the old picture were not played.";
const UNCONFIRMED = "rota-unconfirmed-";
const PATIENCE_MS = 2000;

const games = new Map();

export const knownGame = (id) => games.get(id);

/** The one object for the game that the server has described. In a study, each move names `participant`. */
export function openGame(description, participant) {
  for (const [id, game] of games) if (game.outcome && id !== description.id) games.delete(id);
  if (games.has(description.id)) games.get(description.id).absorb(description);
  else games.set(description.id, new Game(description, participant));
  return games.get(description.id);
}

/** Open each game in which another page left moves unconfirmed. That sends them again. */
export function resumeGames() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(UNCONFIRMED));
  const resume = (key) =>
    insist(`/games/${key.slice(UNCONFIRMED.length)}`).then(openGame, () => localStorage.removeItem(key));
  return Promise.all(keys.map(resume));
}

const sameMove = (a, b) => a.direction === b.direction && a.angle === b.angle;

/** Fires "change" when its state changes, and "lost", with the error, if the server no longer offers it. */
class Game extends EventTarget {
  frames = [];
  outcome = null;
  /** The moves that the server has not confirmed, each with the number of its step. */
  pending = [];
  /** Whether the server has been silent for so long that no more moves should be made. */
  waiting = false;
  /** How often the picture has changed by moves that this tab did not make. */
  detours = 0;
  #participant;
  #requests = 0;
  #patience = null;

  constructor(description, participant) {
    super();
    ({ id: this.id, target: this.target, budget: this.budget } = description);
    this.#participant = participant;
    this.pending = JSON.parse(localStorage.getItem(UNCONFIRMED + this.id)) ?? [];
    this.absorb(description);
    this.#send();
  }

  get steps() {
    return this.frames.length - 1;
  }

  get nextStep() {
    return this.steps + this.pending.length;
  }

  /** `detours` is as it was when the move was chosen. */
  play({ direction, angle = null }, detours) {
    if (detours !== this.detours) return notice(OTHER_TAB, 5);
    if (this.outcome || this.nextStep >= this.budget) return;
    this.pending.push({ direction, angle, step: this.nextStep });
    this.#changed();
    this.#send();
    // Now, and not when the page is left: Firefox may drop what a closing tab writes.
    localStorage.setItem(UNCONFIRMED + this.id, JSON.stringify(this.pending));
  }

  /** Take in what is new in a reply. Replies may overlap, and may come late. */
  absorb(reply) {
    const expected = this.nextStep;
    this.frames.push(...reply.frames.slice(this.frames.length - reply.since));
    this.outcome ??= reply.outcome;
    const past = this.pending.filter(({ step }) => step < this.steps);
    const overtaken = past.some((move) => !sameMove(move, this.frames[move.step + 1].move));
    if (overtaken || this.steps > expected) this.detours++;
    if (past.length || this.outcome)
      this.#answered(overtaken || this.outcome ? [] : this.pending.slice(past.length));
    if (overtaken) notice(OTHER_TAB, 5);
    this.#changed();
  }

  /** Fetch the moves that another tab has made. */
  catchUp() {
    if (this.outcome) return;
    insist(`/games/${this.id}?since=${this.frames.length}`).then(
      (reply) => this.absorb(reply),
      (error) => this.#lost(error),
    );
  }

  async #send() {
    if (!this.pending.length) return;
    const request = ++this.#requests;
    const [first, ...then] = this.pending;
    try {
      this.absorb(await call(`/games/${this.id}/moves`, { ...first, then, participant: this.#participant }));
    } catch (error) {
      if (request !== this.#requests || !this.pending.length) return;
      if (error.status === 409) this.catchUp();
      else if (error instanceof Refusal) this.#lost(error);
      else {
        this.#wait(error.message);
        setTimeout(() => this.#send(), RETRY_MS);
      }
    }
  }

  #lost(error) {
    this.#answered([]);
    this.#changed();
    this.dispatchEvent(new CustomEvent("lost", { detail: error }));
  }

  #answered(stillPending) {
    this.pending = stillPending;
    if (!stillPending.length) localStorage.removeItem(UNCONFIRMED + this.id);
    if (this.waiting) sayConnected();
    this.waiting = false;
    clearTimeout(this.#patience);
    this.#patience = null;
  }

  #wait(cause) {
    if (!this.waiting) sayWaiting(cause);
    this.waiting = true;
    this.#changed();
  }

  #changed() {
    if (this.pending.length)
      this.#patience ??= setTimeout(() => this.#wait("The server does not answer."), PATIENCE_MS);
    this.dispatchEvent(new Event("change"));
  }
}
