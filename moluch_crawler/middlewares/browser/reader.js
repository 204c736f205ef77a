// Presses, scrolls and collects links in the page, as a reader would. renderer.py calls these, and does the waiting.
(patterns) => {
  const more = new RegExp(patterns.more, "iu");
  const loading = new RegExp(patterns.loading, "iu");
  const CONTROLS = "button, a, summary, [role=button], [onclick], input[type=button], input[type=submit]";
  const NOT_CONTENT = "nav, header, footer, aside";
  const MAX_USELESS_PRESSES = 2;

  const links = new Map();
  const uselessPresses = new Map();
  const pressedTabs = new Set();
  const exhausted = new Set();
  let scrolledTo = 0;

  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const textOf = (node) =>
    (node.textContent.trim() || node.value || node.getAttribute("aria-label") || "").toString().replace(/\s+/g, " ");
  const isShown = (node) => node.checkVisibility({ visibilityProperty: true });
  const isUsable = (node) => isShown(node) && !node.disabled && node.getAttribute("aria-disabled") !== "true";
  const leaves = () => all("body *:not(script, style, noscript)").filter((node) => !node.firstElementChild);
  const saysMore = (node) => textOf(node).length < 80 && more.test(textOf(node));
  const leadsAway = (node) => /^https?:/.test(node.href) && node.pathname !== location.pathname && node.closest(NOT_CONTENT);
  const moreControls = () => {
    const found = [...all(CONTROLS), ...leaves().filter((node) => !node.closest(CONTROLS))].filter(saysMore);
    return [...found.filter((node) => !node.closest(NOT_CONTENT)), ...found.filter((node) => node.closest(NOT_CONTENT))];
  };
  const nextPage = new RegExp(patterns.nextPage, "iu");
  const pagerButtons = () =>
    all(`:is(${patterns.pagers}) :is(${patterns.buttons})`).filter(
      (node) => !node.closest(`aside, footer, ${patterns.carousels}`),
    );
  const nextControls = () => pagerButtons().filter((node) => nextPage.test(textOf(node)));
  // A page's number replaces the list, as a tab does.
  const tabs = () => [
    ...all("[role=tab]:not([aria-selected=true])"),
    ...pagerButtons().filter((node) => /^\d+$/.test(textOf(node))),
  ];
  const spinners = () => [
    ...all("[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i], [class*=loader i]"),
    ...leaves().filter((node) => loading.test(node.textContent.trim())),
  ];
  // A list may drop its first rows as it gains new ones, and a tab replaces them.
  const keepLinks = () => {
    for (const link of all("a[href]")) {
      const url = String(link.href).split("#")[0];
      if (!links.get(url)) links.set(url, textOf(link));
    }
  };
  const sweep = async (box, from) => {
    const step = Math.max(100, box.clientHeight * 0.8);
    for (let top = Math.max(0, from), end = box.scrollHeight; top < end + step; top += step) {
      box.scrollTo({ top, behavior: "instant" });
      await frame();
      keepLinks();
    }
  };

  return {
    pressed: null,

    async measure() {
      await frame();
      keepLinks();
      const isBusy = document.readyState === "loading" || spinners().some(isShown);
      return { links: links.size, textLength: document.body?.innerText.length ?? 0, isBusy };
    },

    // The kind is "more" or "tab". Returns false if none is left.
    press(kind) {
      const candidates =
        kind === "more"
          ? [...moreControls(), ...nextControls()].filter((node) => !leadsAway(node) && (uselessPresses.get(node) ?? 0) < MAX_USELESS_PRESSES)
          : tabs().filter((node) => !pressedTabs.has(textOf(node)));
      const control = candidates.find((node) => isUsable(node) && !exhausted.has(node));
      if (!control) return false;
      if (kind === "tab") {
        for (const open of [control, ...all("[role=tab][aria-selected=true]")]) pressedTabs.add(textOf(open));
        exhausted.clear();
        uselessPresses.clear();
        scrolledTo = 0;
      }
      this.pressed = control;
      control.click();
      return true;
    },

    // The press brought no link. If the site has answered it, the list is at its end.
    noteNoNewLinks(wasAnswered) {
      if (wasAnswered) exhausted.add(this.pressed);
      else uselessPresses.set(this.pressed, (uselessPresses.get(this.pressed) ?? 0) + 1);
    },

    async scroll() {
      // A page that is shorter than the window could not be scrolled, nor its end leave the view and come back.
      const room = document.createElement("div");
      room.style.height = "110vh";
      document.documentElement.append(room);
      const page = document.scrollingElement ?? document.documentElement;
      const from = scrolledTo - 3 * innerHeight;
      scrolledTo = page.scrollHeight;
      await sweep(page, from);
      room.remove();
      const scrolls = (box) => box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY);
      for (const box of all("body, body *").filter((box) => box.clientHeight && scrolls(box) && box.querySelector("a"))) {
        await sweep(box, box.scrollTop - box.clientHeight);
      }
    },

    // Hides the controls that are used up, and adds the links that the page has shown earlier or tried to follow.
    finish(destinations) {
      keepLinks();
      for (const node of [...moreControls(), ...spinners()]) {
        if (exhausted.has(node) || !isShown(node)) node.setAttribute("hidden", "");
      }
      const unpressed = tabs().filter((node) => isUsable(node) && !pressedTabs.has(textOf(node)));
      const endedNext = nextControls().filter((node) => exhausted.has(node) || uselessPresses.has(node));
      for (const node of unpressed.length ? [] : [...tabs(), ...endedNext]) node.setAttribute("hidden", "");
      for (const link of all("a[href]")) links.delete(String(link.href).split("#")[0]);
      const earlier = document.createElement("div");
      earlier.dataset.moluchCrawler = "links that were shown earlier";
      const add = (link) => earlier.append(Object.assign(document.createElement("a"), link));
      for (const [href, textContent] of links) add({ href, textContent });
      for (const href of destinations) add({ href, rel: "next" });
      if (earlier.firstChild) document.body.append(earlier);
    },
  };
}
