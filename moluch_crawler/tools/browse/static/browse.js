// The page works without this script. It adds the keys, saves without reloading, and follows a job's progress.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const cards = all("article");
let queue = Promise.resolve();

// Requests are sent in order, so that the last of two quick decisions is the one that stays.
function save(card, fields, isLeaving = false) {
  const form = card.querySelector("form"), output = form.querySelector("output");
  const body = new URLSearchParams({ list: form.elements.list.value, key: form.elements.key.value, ...fields });
  const send = async () => {
    let answer = { error: document.body.dataset.notSaved };
    try {
      const options = { method: "POST", body, headers: { Accept: "application/json" }, keepalive: true };
      answer = await (await fetch("/decide", options)).json();
    } catch { /* The answer above says so. */ }
    output.className = answer.error ? "bad" : "";
    output.textContent = answer.error || ("note" in fields ? document.body.dataset.saved : "");
    if (answer.error) output.scrollIntoView({ block: "nearest" });
    else for (const count of all("[data-count]")) count.textContent = answer[count.dataset.count];
    return !answer.error;
  };
  return (queue = isLeaving ? send() : queue.then(send));
}

function showVerdict(card, verdict) {
  card.dataset.verdict = verdict;
  for (const button of all("[data-sets]", card)) button.setAttribute("aria-pressed", button.dataset.sets === verdict);
}

async function decide(card, pressed) {
  const verdict = card.dataset.verdict === pressed ? "" : pressed;
  card.dataset.stored ??= card.dataset.verdict;
  showVerdict(card, verdict);
  if (await save(card, { verdict })) card.dataset.stored = verdict;
  else showVerdict(card, card.dataset.stored);
}

for (const card of cards) {
  const note = card.querySelector("textarea");
  let timer, sent = note.value;
  const saveNote = async (isLeaving) => {
    clearTimeout(timer);
    if (note.value !== sent && !(await save(card, { note: (sent = note.value) }, isLeaving))) sent = null;
  };
  note.addEventListener("input", () => {
    card.querySelector("output").textContent = "";
    clearTimeout(timer);
    timer = setTimeout(saveNote, 600);
  });
  note.addEventListener("blur", () => saveNote());
  addEventListener("pagehide", () => saveNote(true));
  card.querySelector(".note summary").addEventListener("click", () => setTimeout(() => note.focus()));
  card.addEventListener("submit", (event) => {
    event.preventDefault();
    decide(card, event.submitter.dataset.sets);
  });
}

function moveTo(element) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest" });
}

// Keys are known by their place on the keyboard, so that they work in the Russian layout too.
addEventListener("keydown", (event) => {
  const own = event.target.closest("article");
  if (event.key === "Escape") {
    for (const menu of all(".menu[open]")) menu.querySelector("summary").focus(), (menu.open = false);
    if (event.target.matches("textarea, [type=search]")) event.preventDefault(), moveTo(own ?? cards[0]);
  }
  if (event.target.matches("input, textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
  const card = own ?? cards.find((each) => each.getBoundingClientRect().top >= 0) ?? cards.at(-1);
  const at = cards.indexOf(card), next = cards[at + 1] ?? document.querySelector("[rel=next]") ?? card;
  const judge = (verdict) => {
    // The first press only shows which article the keys are for.
    if (own && !event.repeat) decide(own, verdict);
    if (!event.repeat) moveTo(own?.dataset.verdict ? next : card);
  };
  const actions = {
    KeyJ: () => moveTo(own ? next : card),
    KeyK: () => moveTo(own ? cards[at - 1] : event.target.rel === "next" ? cards.at(-1) : card),
    Digit1: () => judge("kept"),
    Digit2: () => judge("rejected"),
    Digit3: () => card && ((card.querySelector(".note").open = true), card.querySelector("textarea").focus()),
    Slash: () => document.querySelector("[type=search]")?.select(),
    Enter: event.target === own && (() => own.querySelector("h2 a")?.click()),
  };
  const action = actions[event.code.replace(/^Numpad(?=\d)/, "Digit")];
  if (action) event.preventDefault(), action();
});

addEventListener("click", (event) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
});

const narrow = matchMedia("(max-width: 820px)");
(narrow.onchange = () => all(".facets").forEach((facets) => (facets.open = !narrow.matches)))();

async function poll() {
  const live = document.querySelector("#live[data-poll]");
  if (!live) return;
  const started = performance.now();
  try {
    const page = new DOMParser().parseFromString(await (await fetch(live.dataset.poll)).text(), "text/html");
    const fresh = page.querySelector("#live"), focused = document.activeElement.id;
    // A button that is replaced while it is held down loses its click.
    if (fresh && !live.matches(":active") && !fresh.isEqualNode(live)) {
      live.replaceWith(fresh);
      for (const part of all("nav, hgroup")) part.replaceWith(page.querySelector(part.localName));
      document.querySelector("[name=url]:placeholder-shown")?.setAttribute("value", page.querySelector("[name=url]").value);
      document.getElementById(focused)?.focus();
    }
  } catch { /* The program may have been stopped, and may be started again. */ }
  // A large collection answers more slowly, and is asked less often.
  setTimeout(poll, Math.max(700, 5 * (performance.now() - started)));
}
setTimeout(poll, 500);
