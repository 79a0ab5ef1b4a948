// The page as a visitor sees it, as plain HTML: shadow roots inlined, slots resolved, and what style sheets
// hide or strike out written into style attributes. Code is left out, since it has run.
const VOID = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
const LEFT_OUT = new Set("noscript style template iframe object embed".split(" "));
const NEVER_DRAWN = new Set("head title meta link base option optgroup".split(" "));
const LEAD_CHARS = 3000;
const SHORT_TEXT = 20;

const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function childrenOf(element) {
  const root = element.shadowRoot ?? shadowRoots.get(element);
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : (root ?? element).childNodes;
}

function* composed(element) {
  yield element;
  for (const child of childrenOf(element)) if (child instanceof Element) yield* composed(child);
}

// What is transparent below the fold, or is fading, is about to be seen.
function isHidden(element, style) {
  if (style.display === "none" || style.visibility !== "visible") return true;
  const isInView = () => element.getBoundingClientRect().top < innerHeight;
  return style.opacity === "0" && isInView() && !element.getAnimations().length;
}

// A style sheet may write the currency beside an amount.
function generated(element, side) {
  const text = element.childElementCount ? "" : element.textContent;
  if (text.length > SHORT_TEXT || !/\d/.test(text)) return "";
  return /^"([^"\\]*)"$/.exec(getComputedStyle(element, side).content)?.[1] ?? "";
}

function attributesOf(element, { hidden, struck, drawn }) {
  const attributes = new Map(element.getAttributeNames().map((name) => [name, element.getAttribute(name)]));
  const set = (name, value) => (value === null ? attributes.delete(name) : attributes.set(name, value));
  const looks = [hidden && "display:none", struck && "text-decoration:line-through"].filter(Boolean);
  set("style", looks.join(";") || null);
  if (drawn) {
    // Readers take these for hiding, but here they did not hide.
    set("hidden", null);
    const classes = [...element.classList].filter((name) => !HIDING_CLASS.test(name));
    set("class", classes.join(" ") || null);
  }
  if (element instanceof HTMLOptionElement) {
    const isChosen = element.selected && (element.defaultSelected || element.index > 0);
    set("selected", isChosen ? "" : null);
  } else if (element instanceof HTMLInputElement) {
    set("checked", element.checked ? "" : null);
    if (element.type === "password") set("value", null);
  }
  const named = [...attributes].filter(([name]) => /^[^\s"'<>/=]+$/.test(name));
  return named.map(([name, value]) => ` ${name}="${escaped(value)}"`).join("");
}

// Gives the HTML, and its lead: the text that shows, and is not struck out, from the main heading on.
function snapshot(mostChars) {
  const parts = [];
  let size = 0;
  let lead = "";
  let hasHeading = false;
  const write = (html) => (size += html.length) <= mostChars && parts.push(html);

  function text(content, isRead) {
    write(escaped(content));
    if (isRead && lead.length < LEAD_CHARS) lead += content;
  }

  function walk(node, isShown, isRead) {
    if (node instanceof Text) return text(node.data, isRead);
    if (!(node instanceof Element) || LEFT_OUT.has(node.localName) || size > mostChars) return;
    const tag = node.localName;
    if (tag === "script") {
      const data = node.textContent.replace(/<(?=\/script|!--)/gi, "\\u003c");
      return /json/i.test(node.type) && write(`<script${attributesOf(node, {})}>${data}</script>`);
    }
    if (node.matches("meta[charset], meta[http-equiv=content-type i], meta[http-equiv=refresh i]")) return;
    const style = isShown && !NEVER_DRAWN.has(tag) ? getComputedStyle(node) : null;
    const hidden = style !== null && isHidden(node, style);
    const drawn = style !== null && !hidden;
    const struck = drawn && style.textDecorationLine.includes("line-through");
    const isPlain = isRead && drawn && !struck;
    if (tag === "h1" && drawn && !hasHeading) [lead, hasHeading] = ["", true];
    write(`<${tag}${attributesOf(node, { hidden, struck, drawn })}>`);
    if (VOID.has(tag)) return;
    if (drawn) text(generated(node, "::before"), isPlain);
    if (tag !== "svg") for (const child of childrenOf(node)) walk(child, drawn, isPlain);
    if (drawn) text(generated(node, "::after"), isPlain);
    write(`</${tag}>`);
    if (isPlain && style.display !== "inline" && lead.length < LEAD_CHARS) lead += "\n";
  }

  walk(document.documentElement, true, true);
  const isLive = !hasEnded && location.protocol.startsWith("http");
  return { is_live: isLive, html: size > mostChars ? null : parts.join(""), lead: lead.slice(0, LEAD_CHARS) };
}
