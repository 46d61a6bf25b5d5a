// Building elements. Text only ever becomes a text node, and the page's policy forbids every other way.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes Classes alone can be given as a string.
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value) {
      element.setAttribute(name, value);
    }
  }
  for (const child of children.flat()) {
    if (child) {
      element.append(child);
    }
  }
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action, classes = "button") {
  const element = el("button", { type: "button", class: classes }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} label
 * @param {boolean} isOn
 * @param {() => void} action
 */
export function toggle(label, isOn, action) {
  const element = button(label, action, "button switch");
  element.ariaPressed = String(isOn);
  // The label is how the focus finds it again after the page is built anew.
  element.ariaLabel = label;
  return element;
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function menu(label, options, chosen, choose) {
  const select = el("select", { "aria-label": label });
  for (const [value, text] of options) {
    select.append(new Option(text, value, false, value === chosen));
  }
  const mark = () => select.classList.toggle("set", select.selectedIndex > 0);
  mark();
  select.addEventListener("change", () => {
    mark();
    choose(select.value);
  });
  return select;
}

/**
 * Shows the first of many items, and more on request.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Child} render
 * @param {{first: number, classes?: string, onScroll?: boolean}} options The event `show` asks for more.
 */
export function paged(items, render, { first, classes = "", onScroll = false }) {
  const list = el("div", classes);
  let shown = 0;
  const more = button("", () => showMore(Math.max(first, 50), true), "more");
  /**
   * @param {number} number
   * @param {boolean} takesFocus
   */
  function showMore(number, takesFocus) {
    const added = items.slice(shown, shown + number).map((item) => render(item) || "");
    more.before(...added);
    shown += added.length;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    list.dataset.shown = String(shown);
    if (takesFocus && added[0] instanceof HTMLElement) {
      const stop = added[0].querySelector(/** @type {"a"} */ ("summary, a.open")) ?? added[0];
      stop.tabIndex = Math.max(stop.tabIndex, -1);
      stop.focus({ preventScroll: true });
    }
    if (shown === items.length) {
      more.remove();
    }
  }
  list.append(more);
  list.addEventListener("show", (event) =>
    showMore(Math.max(/** @type {CustomEvent} */ (event).detail - shown, 0), false),
  );
  showMore(first, false);
  if (onScroll && shown < items.length) {
    const watch = new IntersectionObserver(([seen]) => seen.isIntersecting && showMore(first, false));
    watch.observe(more);
  }
  return list;
}

/**
 * A section that is built when it is first opened.
 * @param {Child[]} summary
 * @param {() => Child} render
 */
export function folded(summary, render) {
  const details = el("details", "", el("summary", "", summary));
  details.addEventListener("toggle", () => details.append(render() || ""), { once: true });
  return details;
}

/**
 * @param {string} title
 * @param {Child} lead
 * @param {...(Child | Child[])} controls
 */
export function pageHead(title, lead, ...controls) {
  const tools = controls.length > 0 && el("div", "controls", ...controls);
  return el("div", "page-head", el("h1", "", title), el("p", "lead", lead), tools);
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} body
 */
export function card(title, ...body) {
  return el("section", "card", el("h2", "", title), ...body);
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} body
 */
export function nothing(title, ...body) {
  return el("div", "nothing", el("h2", "", title), ...body);
}

/** @param {string} text For screen readers. */
export function announce(text) {
  byId("announcer").textContent = text;
}
