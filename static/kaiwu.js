// What every page shares. Listeners are on the document, so markup added later works too.

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// Children that are strings become text, never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

// What a tab keeps, such as a pasted key, belongs to whoever was signed in. Any page drawn for someone else drops it.
const STORAGE_OWNER = "user";
const NOBODYS = "sending-click"; // once.js needs this across signing in and out.
if (sessionStorage.getItem(STORAGE_OWNER) !== document.body.dataset.user) {
  for (const name of Object.keys(sessionStorage)) if (name !== NOBODYS) sessionStorage.removeItem(name);
  sessionStorage.setItem(STORAGE_OWNER, document.body.dataset.user);
}

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy) ?? button.parentElement.querySelector("pre, code");
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(source.textContent);
  } else { // A page served over plain HTTP has no clipboard object.
    getSelection().selectAllChildren(source);
    document.execCommand("copy");
  }
  button.classList.add("copied");
  announce(document.body.dataset.copied);
  setTimeout(() => { button.classList.remove("copied"); announce(""); }, 1500);
});

const tabsBeside = (tab) => [...tab.closest("[role=tablist]").querySelectorAll("[role=tab]")];

export function selectTab(chosen) {
  for (const tab of tabsBeside(chosen)) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

document.querySelectorAll("[role=tab][aria-selected=true]").forEach(selectTab);
on("click", "[role=tab]", selectTab);
on("keydown", "[role=tab]", (tab, event) => {
  const tabs = tabsBeside(tab).filter((each) => !each.hidden);
  const at = tabs.indexOf(tab);
  const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  tabs.at(to).focus();
  tabs.at(to).click();
});

on("submit", "form", (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (!question || confirm(question)) return;
  event.preventDefault();
  event.stopPropagation(); // So that once.js does not take it for sent.
});
on("change", "[data-submit]", (field) => field.form.requestSubmit());

const openMenus = () => document.querySelectorAll("details.menu[open]");
document.addEventListener("click", (event) => openMenus().forEach((menu) => { menu.open = menu.contains(event.target); }));
on("keydown", "details.menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// The server reads the cookie, so the next page is drawn in the right colours from the start.
function showTheme(theme) {
  document.documentElement.dataset.theme = theme;
  for (const button of document.querySelectorAll("[data-set-theme]")) {
    button.ariaPressed = String(button.dataset.setTheme === theme);
  }
}
showTheme(document.documentElement.dataset.theme);
on("click", "[data-set-theme]", (button) => {
  document.cookie = `theme=${button.dataset.setTheme}; path=/; max-age=31536000; samesite=lax`;
  showTheme(button.dataset.setTheme);
});

// On a phone the sections are one row that scrolls.
const section = document.querySelector(".sections [aria-current]");
section?.parentElement.scrollTo({ left: section.offsetLeft - (innerWidth - section.offsetWidth) / 2 });

// The guide's contents are longer than the window.
const entry = document.querySelector(".contents-column [aria-current]");
entry?.closest(".contents-column").scrollTo({ top: entry.offsetTop - innerHeight / 3 });
