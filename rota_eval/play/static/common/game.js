// A game as this tab knows it: the frames that the server has confirmed, and the moves on their way there.
// Moves go one at a time, in order, each under its step number. The server takes a step once, so sending it
// again is harmless. A game outlives the screen that shows it, and its unsent moves outlast a reload.
import { insist } from "./api.js";
import { notice } from "./dom.js";

const OTHER_TAB = "This task moved on in another tab. You now see where it stands.";

const games = new Map();

export const knownGame = (id) => games.get(id);

/** The one object for the game that the server has described. In a study, each move names `participant`. */
export function openGame(description, participant) {
  for (const [id, game] of games) if (game.outcome && id !== description.id) games.delete(id);
  if (games.has(description.id)) games.get(description.id).absorb(description);
  else games.set(description.id, new Game(description, participant));
  return games.get(description.id);
}

/** Fires "change" when its state changes, and "lost", with the error, if the server no longer offers it. */
class Game extends EventTarget {
  frames = [];
  outcome = null;
  waiting = false;
  #participant;
  #storageKey;
  #unsent = [];
  #sending = false;

  constructor(description, participant) {
    super();
    ({ id: this.id, target: this.target, budget: this.budget } = description);
    this.#participant = participant;
    this.#storageKey = `rota-unsent-${this.id}`;
    this.absorb(description);
    const saved = JSON.parse(sessionStorage.getItem(this.#storageKey)) ?? [];
    this.#keep(saved.filter(({ step }) => step >= this.steps));
    this.#send();
  }

  get steps() {
    return this.frames.length - 1;
  }

  get nextStep() {
    return this.#unsent.length ? this.#unsent.at(-1).step + 1 : this.steps;
  }

  play(move) {
    this.#keep([...this.#unsent, { ...move, step: this.nextStep }]);
    this.#send();
  }

  /** Take in what is new in a reply. Replies may overlap, and may come late. */
  absorb(reply) {
    this.frames.push(...reply.frames.slice(this.frames.length - reply.since));
    this.outcome ??= reply.outcome;
    if (this.outcome) this.#keep([]);
    this.dispatchEvent(new Event("change"));
  }

  /** Fetch the moves that another tab has made. */
  catchUp() {
    if (this.outcome || this.#unsent.length) return;
    insist(`/games/${this.id}?since=${this.frames.length}`).then(
      (reply) => this.absorb(reply),
      (error) => this.#refused(error),
    );
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#unsent.length) {
      const move = { ...this.#unsent[0], participant: this.#participant };
      try {
        const reply = await insist(`/games/${this.id}/moves`, move, () => this.#wait(true));
        // If the game has gone further than this move, those still waiting were chosen for an old picture.
        const overtaken = reply.frames.length > 1;
        if (overtaken) notice(OTHER_TAB, 5);
        this.#keep(overtaken ? [] : this.#unsent.slice(1));
        this.absorb(reply);
      } catch (error) {
        this.#keep([]);
        this.#refused(error);
      }
      this.#wait(false);
    }
    this.#sending = false;
  }

  #refused(error) {
    if (error.status === 409) {
      notice(OTHER_TAB, 5);
      this.catchUp();
    } else this.dispatchEvent(new CustomEvent("lost", { detail: error }));
  }

  #wait(waiting) {
    this.waiting = waiting;
    this.dispatchEvent(new Event("change"));
  }

  #keep(moves) {
    this.#unsent = moves;
    if (moves.length) sessionStorage.setItem(this.#storageKey, JSON.stringify(moves));
    else sessionStorage.removeItem(this.#storageKey);
  }
}
