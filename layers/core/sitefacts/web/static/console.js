// Every page works without this file. It adds the keyboard shortcuts, keeps a second press from deciding
// the next item unseen, follows work in the background, and helps to pick values in a stored page.

const LOOKING_MS = 1000;
const FOLLOWING_MS = 1000;
const TYPING = "select, input:not([type=radio], [type=checkbox], [type=file])";
const find = (selector) => document.querySelector(selector);

// Deciding

let looking;

function waitForALook() {
  const deciding = document.querySelectorAll(".decision button[name=action], .lesson button[name=confirmed]");
  for (const button of deciding) button.disabled = true;
  clearTimeout(looking);
  looking = setTimeout(() => {
    for (const button of deciding) button.disabled = false;
  }, LOOKING_MS);
}

// A message means that a decision has just put another item in the place of the last.
if (find(".told")) waitForALook();

let isSent = false;
window.addEventListener("pageshow", () => (isSent = false));
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isSent) event.preventDefault();
  isSent = true;
});

// Keys

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.activeElement.blur();
    find(".menu")?.removeAttribute("open");
  }
  // A key that is held down must not decide one item after another.
  if (event.target.matches(TYPING) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const target = key === "p" ? amountToPick() : find(`[data-key="${CSS.escape(key)}"]`);
  // Any other letter means that someone is typing outside a box, and the next may be an A.
  if (!target) return /^\p{L}$/u.test(key) && waitForALook();
  event.preventDefault();
  if (target.disabled) return waitForALook();
  target.focus();
  target.click();
});

// The stored page

function amountToPick() {
  const shown = [...document.querySelectorAll(".pick input")].filter((each) => each.checkVisibility());
  return shown[(shown.findIndex((each) => each.checked) + 1) % shown.length];
}

function showEvidence() {
  const text = find(".stored .text");
  const mark = text?.querySelector(":scope > p :is(:checked, mark.rival)") ?? text?.querySelector(":scope > p mark");
  if (mark) text.scrollTop += mark.getBoundingClientRect().top - text.getBoundingClientRect().top - text.clientHeight / 3;
}
showEvidence();

let lastBox;
document.addEventListener("focusin", (event) => {
  if (event.target.matches("[name^='set.']")) lastBox = event.target;
});
document.addEventListener("pointerup", (event) => {
  const words = getSelection().toString().trim();
  if (!words || !lastBox || !event.target.closest(".stored .text")) return;
  lastBox.value = words;
  isEdited = true;
});

// A typed price outranks a chosen one, so the box follows the latest choice.
document.addEventListener("change", ({ target }) => {
  const box = find("[name='set.price']");
  if (box && target.name === "pick.price") box.value = target.closest(".pick") ? target.value.slice(1) : "";
  if (target.matches(".filters select") && wasPointed) target.form.requestSubmit();
});

// With the keyboard, a list changes at each arrow, so only a pointer's choice applies at once.
let wasPointed = false;
document.addEventListener("pointerdown", () => (wasPointed = true));
document.addEventListener("keydown", () => (wasPointed = false));

// Following work in the background

let isEdited = false;
document.addEventListener("input", () => (isEdited = true));

async function follow() {
  const shown = find("#live");
  if (!("busy" in shown.dataset)) return;
  try {
    const isInUse = () => isEdited || isSent || document.activeElement.matches(TYPING) || getSelection().toString();
    if (!document.hidden && !isInUse()) {
      const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
      const fresh = page.querySelector("#live");
      if (fresh && !isInUse() && isWorthShowing(fresh, shown)) replace(shown, fresh);
    }
  } catch {
    // The console may have been stopped. It is asked again.
  }
  setTimeout(follow, FOLLOWING_MS);
}

// An item in review stays under the reviewer's eyes until the work has ended.
const isWorthShowing = (fresh, shown) =>
  !("busy" in fresh.dataset) || (!find(".decision") && fresh.innerHTML !== shown.innerHTML);

function replace(shown, fresh) {
  const controls = (part) => [...part.querySelectorAll("a, button")];
  const focused = controls(shown).find((each) => each === document.activeElement);
  const isSame = (each) => (focused.href ? each.href === focused.href : each.textContent === focused.textContent);
  shown.replaceWith(fresh);
  if (focused) controls(fresh).find(isSame)?.focus({ preventScroll: true });
  if (find(".decision")) waitForALook();
  showEvidence();
}

setTimeout(follow, FOLLOWING_MS / 2);
