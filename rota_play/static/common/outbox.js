// Moves on their way to the server: one at a time, in order, each under its step number. The server takes a
// step once, so sending it again is harmless. Unsent moves outlast a reload in the tab's storage.
import { insist } from "./api.js";

const STORAGE_KEY = "rota-outbox";

export class Outbox {
  #game;
  #moves;
  #listener;
  #sending = false;
  waiting = false;

  /** `listener` has `onReply(reply, move)`, `onRefusal(error)` and `onChange()`. */
  constructor(game, listener) {
    this.#game = game;
    this.#listener = listener;
    const saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
    this.#moves =
      saved?.game === game.id ? saved.moves.filter(({ step }) => step >= game.frames.length - 1) : [];
  }

  get length() {
    return this.#moves.length;
  }

  add(move, stepsPlayed) {
    this.#keep([...this.#moves, { ...move, step: this.length ? this.#moves.at(-1).step + 1 : stepsPlayed }]);
    this.send();
  }

  clear() {
    this.#keep([]);
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.length) {
      const move = this.#moves[0];
      try {
        const reply = await insist(`/games/${this.#game.id}/moves`, move, () => this.#wait(true));
        this.#keep(this.#moves.slice(1));
        this.#listener.onReply(reply, move);
      } catch (error) {
        this.clear();
        this.#listener.onRefusal(error);
      }
      this.#wait(false);
    }
    this.#sending = false;
  }

  #wait(waiting) {
    this.waiting = waiting;
    this.#listener.onChange();
  }

  #keep(moves) {
    this.#moves = moves;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ game: this.#game.id, moves }));
  }
}
