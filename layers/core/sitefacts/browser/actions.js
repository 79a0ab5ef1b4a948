// What a visitor does: asks a list for more, and fills a form in.
const MORE = new RegExp(
  "(load|show|view|see|display)( \\S+){0,2} more|more (products|items|results|articles)|load next|^more$" +
    "|(mehr|weitere)( \\S+){0,2} (laden|anzeigen|zeigen|sehen)|(mehr|weitere) (produkte|artikel|ergebnisse)" +
    "|(voir|afficher|charger) (plus|davantage)|plus de (produits|résultats)|(ver|cargar|mostrar) más" +
    "|(ver|carregar|mostrar) mais|(mostra|carica|vedi) (altr|di più)|meer (laden|tonen|producten)" +
    "|(toon|laad|bekijk) meer|(visa|ladda) (fler|mer)|(vis|indlæs|last) (flere|mere?)|(näytä|lataa) lisää" +
    "|(pokaż|załaduj|wczytaj|zobacz) więcej|(načíst|zobrazit) (další|více)|(показать|загрузить) (ещ|больше)" +
    "|daha fazla|もっと見る|さらに表示|加载更多|查看更多|더 ?보기",
  "i",
);
const NOT_THE_LIST = /review|comment|filter|detail|descri|brand|categor|colou?r|bewertung|avis/i;
const MORE_CLASS = /(load|show)[-_]?more/i;
const CONTROLS = "button, a, [role=button], input[type=button], [class*=more i], [id*=more i]";
const BESIDE_THE_LIST = "nav:not([class*=pag i]), aside, body > header, body > footer, [class*=filter i]";
const LABEL_CHARS = 60;

const seenLinks = new Set();
const idleLabels = new Set(); // of controls that were pressed to no effect

const elements = () => [...composed(document.documentElement)];
const links = () => elements().filter((each) => each.matches("a[href]") && each.checkVisibility());
const labelOf = (each) => (each.innerText || each.value || each.ariaLabel || "").replace(/\s+/g, " ").trim();
const nameOf = (control) => `${control.className} ${labelOf(control)}`;

function offersMore(control) {
  if (!control.matches(CONTROLS) || control.disabled || !control.checkVisibility()) return false;
  if (control.closest(BESIDE_THE_LIST) || control.querySelector(CONTROLS)) return false;
  const label = labelOf(control);
  if (label.length > LABEL_CHARS || NOT_THE_LIST.test(label)) return false;
  return MORE.test(label) || MORE_CLASS.test(`${control.id} ${control.className}`);
}

// A label that stands on every card belongs to the cards.
function moreControls() {
  const controls = elements().filter(offersMore);
  const tally = new Map();
  controls.forEach((control) => count(tally, nameOf(control)));
  return controls.filter((control) => tally.get(nameOf(control)) <= 2 && !idleLabels.has(nameOf(control)));
}

// How far the list has come. A list that drops its first cards as it grows has `lost` some.
function extent() {
  const shown = new Set(links().filter((link) => !offersMore(link)).map((link) => link.href));
  shown.forEach((link) => seenLinks.add(link));
  const rows = elements().filter((each) => each.matches("tr, li, article") && each.checkVisibility());
  return { size: seenLinks.size + rows.length, lost: seenLinks.size - shown.size };
}

let pressed = null;

// Presses a control if there is one, and scrolls to the end. Gives whether it pressed.
async function askForMore(lastHelped) {
  if (pressed !== null && !lastHelped) idleLabels.add(pressed);
  forgetRoutines();
  const control = moreControls().at(-1);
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

// Gives the name of a field that the page lacks, or else sends the form.
function sendForm(values) {
  let field;
  for (const [name, value] of Object.entries(values)) {
    field = elements().find((each) => each.matches("input, select, textarea") && [each.name, each.id].includes(name));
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
