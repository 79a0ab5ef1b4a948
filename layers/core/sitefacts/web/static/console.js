// Every page works without this file. It adds the keyboard shortcuts, keeps a second press from deciding
// the next item unseen, and scrolls to the evidence.

const LOOKING_MS = 1000;
const deciding = [...document.querySelectorAll(".decision button[name=action]")];
let looking;

function waitForALook() {
  for (const button of deciding) button.disabled = true;
  clearTimeout(looking);
  looking = setTimeout(() => {
    for (const button of deciding) button.disabled = false;
  }, LOOKING_MS);
}

// A message means that a decision has just put another item in the place of the last.
if (document.querySelector(".told")) waitForALook();

let isSent = false;
window.addEventListener("pageshow", () => (isSent = false));
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isSent) event.preventDefault();
  isSent = true;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  const typing = event.target.matches("select, input:not([type=radio], [type=checkbox])");
  // A key that is held down must not decide one item after another.
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.disabled) return waitForALook();
  target.focus();
  target.click();
});

const text = document.querySelector(".stored .text");
const mark = text?.querySelector("mark.rival") ?? text?.querySelector("mark");
if (mark) text.scrollTop = mark.offsetTop - text.clientHeight / 2;
