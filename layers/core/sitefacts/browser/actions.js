// What a visitor does: asks a list for more, and fills a form in. Capitals name what html/load_more.py has.
const seenLinks = new Set();
const idleLabels = new Set(); // of controls that were pressed to no effect

const elements = () => [...composed(document.documentElement)];
const links = () => elements().filter((each) => each.matches("a[href]") && each.checkVisibility());
const labelOf = (each) => (each.innerText || each.value || each.ariaLabel || "").replace(/\s+/g, " ").trim();
const nameOf = (control) => `${labelOf(control)} ${control.id} ${control.className}`;

function offersMore(control) {
  if (!control.matches(CONTROLS) || control.disabled || !control.checkVisibility()) return false;
  if (control.closest(BESIDE_THE_LIST) || control.querySelector(CONTROLS)) return false;
  const label = labelOf(control);
  if (!label || label.length > LABEL_CHARS || NOT_THE_LIST.test(label)) return false;
  return SURELY_MORE.test(nameOf(control)) || PERHAPS_MORE.test(nameOf(control));
}

function moreControls() {
  const controls = elements().filter(offersMore);
  const tally = new Map();
  controls.forEach((control) => count(tally, nameOf(control)));
  return controls.filter((control) => tally.get(nameOf(control)) <= MOST_ALIKE && !idleLabels.has(nameOf(control)));
}

// How far the list has come. A list that drops its first cards as it grows has `lost` some.
function extent() {
  const shown = new Set(links().filter((link) => !offersMore(link)).map((link) => link.href));
  shown.forEach((link) => seenLinks.add(link));
  const rows = elements().filter((each) => each.matches("tr, li, article") && each.checkVisibility());
  const offers = elements().some((each) => offersMore(each) && SURELY_MORE.test(nameOf(each)));
  return { size: seenLinks.size + rows.length, lost: seenLinks.size - shown.size, offers };
}

let pressed = null;

// Presses a control if there is one, and scrolls to the end. Gives whether it pressed.
async function askForMore(lastHelped) {
  if (pressed !== null && !lastHelped) idleLabels.add(pressed);
  forgetRoutines();
  const controls = moreControls();
  const control = controls.findLast((each) => SURELY_MORE.test(nameOf(each))) ?? controls.at(-1);
  pressed = control ? nameOf(control) : null;
  control?.click();
  const isPane = (each) => each.scrollHeight > each.clientHeight && /auto|scroll/.test(getComputedStyle(each).overflowY);
  const panes = [document.scrollingElement, ...elements().filter(isPane)];
  // From the top, a screen at a time, since a footer may be taller than the screen.
  for (const screensLeft of [Infinity, 3, 2, 1, 0]) {
    for (const pane of panes) {
      pane.scrollTo({ top: Math.max(pane.scrollHeight - (screensLeft + 1) * pane.clientHeight, 0), behavior: "instant" });
    }
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  }
  return pressed !== null;
}

const isNamed = (each, name) => each.matches("input, select, textarea") && [each.name, each.id].includes(name);

let offeredForms = [];

// The markup of each form, for html/forms.py to choose from.
function forms() {
  offeredForms = elements().filter((each) => each.matches("form"));
  return offeredForms.map((form) => `<div${form.checkVisibility() ? "" : " hidden"}>${form.outerHTML}</div>`);
}

// Gives the name of a field that the page lacks, or else sends the form at that place, or the fields' own.
function sendForm(values, place) {
  const fields = [...(offeredForms[place]?.elements ?? elements())];
  let field;
  for (const [name, value] of Object.entries(values)) {
    field = fields.find((each) => isNamed(each, name));
    if (!field) return name;
    // Through the prototype, since React watches the element's own property.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, value);
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }
  forgetRoutines();
  setTimeout(() => {
    const button = field.form?.querySelector("[type=submit], button:not([type])");
    if (field.form) field.form.requestSubmit(button);
    else field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", keyCode: 13, bubbles: true }));
  });
  return null;
}
