// Where the user was on each entry of the tab's history, so that Back, Forward and a reload return there. The
// browser cannot do this itself: it scrolls before a screen's content has come from the server.

history.scrollRestoration = "manual";

let storageKey = null;

/** Note the place on the screen that is being left. */
export function leavePlace() {
  const link = document.activeElement.closest("main a")?.href;
  if (storageKey) sessionStorage.setItem(storageKey, JSON.stringify({ top: scrollY, link }));
  storageKey = null;
}

/** Call once a screen is shown. On an entry that was shown before, it restores the scroll and the focus. */
export function returnToPlace() {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  storageKey = `rota-place-${history.state.entry}`;
  const place = JSON.parse(sessionStorage.getItem(storageKey));
  if (!place) return;
  const links = [...document.querySelectorAll("main a")];
  links.find(({ href }) => href === place.link)?.focus({ preventScroll: true });
  scrollTo(0, place.top);
}

addEventListener("pagehide", leavePlace);
addEventListener("pageshow", (event) => event.persisted && returnToPlace());
