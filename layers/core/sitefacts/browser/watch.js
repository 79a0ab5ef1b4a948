// Runs before a document's own scripts, and tells when the page has come to rest.
const TICK_MS = 50;
const USES_THAT_COUNT = 2; // of one timer callback; after that it is a clock or a poll
const CHANGES_THAT_COUNT = 5; // of one node; after that it is a countdown or a carousel

const { setTimeout, setInterval, clearTimeout } = window;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const shadowRoots = new WeakMap(); // closed ones too
const timers = new Map(); // the delay of each that is pending
const firstRuns = new Map(); // of each that has yet to run: its delay, when it is due, and how to run it now
let uses = new Map();
let changes = new WeakMap();
let activity = 0;
let hasEnded = false;

function count(tally, key) {
  tally.set(key, (tally.get(key) ?? 0) + 1);
  return tally.get(key);
}

function forgetRoutines() {
  uses = new Map();
  changes = new WeakMap();
}

function watched(start, runs) {
  return (callback, delay = 0, ...rest) => {
    if (hasEnded) return 0;
    const isNew = typeof callback === "function" && count(uses, `${delay} ${callback}`) <= USES_THAT_COUNT;
    if (!isNew) return start(callback, delay, ...rest);
    let left = runs;
    const run = (...given) => {
      firstRuns.delete(id);
      if (left > 0) activity++;
      if (--left === 0) timers.delete(id);
      callback.apply(window, given);
    };
    const id = start(run, delay, ...rest);
    timers.set(id, Number(delay) * runs || 0);
    const runNow = () => {
      if (runs === 1) clearTimeout(id);
      run(...rest);
    };
    firstRuns.set(id, { delay: Number(delay), dueAt: performance.now() + Number(delay), runNow });
    return id;
  };
}

window.setTimeout = watched(setTimeout, 1);
window.setInterval = watched(setInterval, USES_THAT_COUNT);
window.clearTimeout = window.clearInterval = (id) => {
  timers.delete(id);
  firstRuns.delete(id);
  clearTimeout(id);
};

// Runs the timer that is due next, of those set for at most `longestMs`. Gives whether there was one.
function hurry(longestMs) {
  const [next] = [...firstRuns.values()].filter(({ delay }) => delay <= longestMs).sort((a, b) => a.dueAt - b.dueAt);
  try {
    next?.runNow();
  } catch (error) {
    reportError(error);
  }
  return next !== undefined;
}

const observer = new MutationObserver((records) => {
  for (const node of new Set(records.map((record) => record.target))) {
    if (count(changes, node) <= CHANGES_THAT_COUNT) activity++;
  }
});
const observe = (root) =>
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
// Changes count only from here on, or parsing would use up those of each node.
addEventListener("DOMContentLoaded", () => observe(document));
addEventListener("beforeunload", () => activity++);

const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  const root = attachShadow.call(this, options);
  shadowRoots.set(this, root);
  observe(root);
  return root;
};

// Chromium would fetch what these rules name without asking us first.
new MutationObserver(() => {
  for (const rules of document.querySelectorAll("script[type=speculationrules i]")) rules.remove();
}).observe(document, { subtree: true, childList: true });

// Nobody is here to answer.
window.alert = window.print = () => {};
window.confirm = () => false;
window.prompt = window.open = () => null;

// Resolves when the page is loaded, has no short timer and has been still for some ticks, or after `mostMs`.
// Ticks are counted, and not time, since a busy machine may not have let the page run at all.
async function rest({ ticks, longestTimerMs, mostMs }) {
  if (hasEnded) throw new Error("This is the last document.");
  const until = performance.now() + mostMs;
  for (let still = 0; still < ticks; ) {
    const before = activity;
    await sleep(TICK_MS);
    const isWaiting = [...timers.values()].some((delay) => delay <= longestTimerMs);
    still = activity === before && !isWaiting && document.readyState === "complete" ? still + 1 : 0;
    if (performance.now() > until) return still >= ticks;
  }
  return true;
}

// Clearing these costs the browser much, so it is done only after a page that has touched one.
let hasDatabases = false;
for (const [owner, name] of [[window, "indexedDB"], [window, "caches"], [Navigator.prototype, "storage"]]) {
  const { get } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
  if (!get) continue;
  Object.defineProperty(owner, name, {
    get() {
      hasDatabases = true;
      return get.call(this);
    },
  });
}

for (const farewell of ["beforeunload", "pagehide", "visibilitychange", "unload"]) {
  addEventListener(farewell, (event) => hasEnded && event.stopImmediatePropagation(), true);
}

// Leaves the document with no content, request, timer or storage. Gives whether it may have databases.
function end() {
  hasEnded = true;
  stop();
  document.documentElement?.remove();
  for (let id = setTimeout(() => {}); id > 0; id--) clearTimeout(id);
  window.name = "";
  sessionStorage.clear();
  localStorage.clear();
  return hasDatabases;
}
