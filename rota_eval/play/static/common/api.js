import { notice } from "./dom.js";

const TIMEOUT_MS = 15000;
export const RETRY_MS = 500;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** One request: a POST if it has a body. */
export async function call(path, body, headers = {}) {
  const post = body && {
    method: "POST",
    keepalive: true, // it goes on when the page is reloaded or closed
    body: JSON.stringify(body),
    headers: { ...headers, "Content-Type": "application/json" },
  };
  let response, text;
  try {
    response = await fetch(`/api${path}`, { headers, signal: AbortSignal.timeout(TIMEOUT_MS), ...post });
    text = await response.text();
  } catch {
    throw new Error("The server does not answer.");
  }
  const reply =
    response.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : { error: text };
  if (response.ok) return reply;
  throw response.status < 500 ? new Refusal(response.status, reply.error) : new Error(reply.error);
}

const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

/** After a request has failed: if the server is down, run `action` once it is back. */
export async function whenServerReturns(action, signal) {
  const answers = () => call("/hello").then(Boolean, () => false);
  if (await answers()) return;
  do await pause();
  while (!signal.aborted && !(await answers()));
  if (!signal.aborted) action();
}

export const sayWaiting = (cause) => notice(`${cause} Trying again; keep this page open.`);
export const sayConnected = () => notice("Connected again.", 2);

/** Repeat a request until the server answers it. Only for requests that are safe to repeat. */
export async function insist(path, body) {
  let waited = false;
  try {
    for (;;) {
      try {
        return await call(path, body);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        if (!waited) sayWaiting(error.message);
        waited = true;
        await pause();
      }
    }
  } finally {
    if (waited) sayConnected();
  }
}
