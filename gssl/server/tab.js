// What a tab needs besides Streamlit's own script. It runs before that one.
(() => {
  // Streamlit adds a history entry for every change of the URL, and a page switch makes several.
  // One action of the visitor's makes at most one entry, so that one press of Back undoes it.
  let acted = false;
  for (const name of ["pointerdown", "keydown", "click"]) addEventListener(name, () => (acted = true), true);
  addEventListener("popstate", () => (acted = false));
  const push = history.pushState.bind(history);
  history.pushState = (...entry) => {
    acted ? push(...entry) : history.replaceState(...entry);
    acted = false;
  };

  // On a phone the pages are listed in a drawer, which Streamlit leaves open over the page that was chosen.
  addEventListener("click", ({ target }) => {
    if (!target.closest?.('[data-testid="stSidebarNav"] a')) return;
    document.querySelector('[data-testid="stSidebarCollapseButton"] button')?.click();
  });

  // A server that has come back with another password refuses the tab for good. Reloading asks for it.
  setInterval(async () => {
    const state = document.querySelector("[data-test-connection-state]")?.dataset.testConnectionState;
    if (!state || state === "CONNECTED") return;
    const answer = await fetch(location.href, { method: "HEAD", cache: "no-store" }).catch(() => null);
    if (answer?.status === 401) location.reload();
  }, 2000);
})();
