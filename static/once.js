// A form acts once, however often it is clicked. Every page loads this, admin's too.
// It is a blocking script and not a module, so that it listens before the page can be clicked.
(() => {
  const DOUBLE_CLICK_MILLISECONDS = 400;
  const SAME_SPOT_PIXELS = 8;
  const LAST_SENDING = "sending-click"; // In the tab's storage, which outlasts the page.

  const timeOf = (event) => performance.timeOrigin + event.timeStamp;
  const isSoonAfter = (time, event) => Math.abs(timeOf(event) - time) < DOUBLE_CLICK_MILLISECONDS;
  const listenFirst = (type, handle) => addEventListener(type, handle, { capture: true });
  let click, lastSent;

  function ignore(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  // After a fast reply, the second click lands on whatever the next page has at that spot.
  listenFirst("click", (event) => {
    click = event.detail ? { x: event.clientX, y: event.clientY, time: timeOf(event) } : null; // A key has no spot.
    const first = click && JSON.parse(sessionStorage.getItem(LAST_SENDING));
    if (!first) return;
    const isSameSpot = Math.hypot(first.x - click.x, first.y - click.y) <= SAME_SPOT_PIXELS;
    if (isSameSpot && isSoonAfter(first.time, event)) ignore(event);
    else sessionStorage.removeItem(LAST_SENDING);
  });

  // During a slow reply, it would abort the first request and send another.
  listenFirst("submit", (event) => {
    const form = event.target;
    if (form.ariaBusy || (lastSent?.form === form && isSoonAfter(lastSent.time, event))) ignore(event);
  });

  // This runs after the page's own listeners, which may send the form themselves or call it off.
  addEventListener("submit", (event) => {
    const form = event.target;
    const method = form.getAttribute("method")?.toLowerCase();
    if (method === "dialog") return;
    lastSent = { form, time: timeOf(event) };
    if (click) sessionStorage.setItem(LAST_SENDING, JSON.stringify(click));
    // No new page follows a download, so nothing would free its form.
    const isDownload = (event.submitter ?? form).closest("[data-download]");
    if (method === "post" && !event.defaultPrevented && !isDownload) form.ariaBusy = "true";
  });

  // Whoever has typed or chosen something means to send the form again.
  listenFirst("input", () => {
    lastSent = null;
    sessionStorage.removeItem(LAST_SENDING);
  });

  function freeForms() {
    for (const form of document.querySelectorAll("form[method=post i][aria-busy]")) form.ariaBusy = null;
  }
  addEventListener("pageshow", (event) => event.persisted && freeForms()); // Back, to a page that the browser kept.
  window.navigation?.addEventListener("navigateerror", freeForms); // The browser's Stop button.
})();
