// Names that Django's admin leaves out, for screen readers.
function name() {
  const box = document.getElementById("searchbar");
  box?.setAttribute("aria-label", box.form.querySelector("[type=submit]").value);
  for (const field of document.querySelectorAll(".tabular td :is(input, select)")) {
    const heading = field.closest("table").tHead.rows[0].cells[field.closest("td").cellIndex];
    field.setAttribute("aria-label", heading.textContent.trim());
  }
  for (const icon of document.querySelectorAll("span.help-tooltip[aria-label]")) icon.setAttribute("role", "img");
}

// Django draws its two-list selectors on load.
addEventListener("load", () => setTimeout(name));

// Back fetches an account's form afresh. It stays the form that was sent, so the server knows its grant for a repeat.
const newestGrant = document.querySelector("[name=newest_grant]");
if (newestGrant) {
  const cameBack = performance.getEntriesByType("navigation")[0].type === "back_forward";
  if (cameBack && history.state) newestGrant.value = history.state.newestGrant;
  history.replaceState({ newestGrant: newestGrant.value }, "");
}
