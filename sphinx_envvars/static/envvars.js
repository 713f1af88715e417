// Two comforts for HTML pages, which are complete without them: long names break after an
// underscore, and a page with many entries gets a filter.
(() => {
  "use strict";

  const FILTER_FROM = 12;
  const HIDDEN = "envvars-filtered-out";
  const ITEMS = ".envvars-entry, .envvars-row";
  const all = (selector) => [...document.querySelectorAll(selector)];

  for (const word of all(":is(.envvars-entry > dt, .envvars-row > td) .pre")) {
    if (word.childElementCount === 0) {
      const parts = word.textContent.match(/[^_.]*[_.]+|[^_.]+/g) ?? [];
      word.replaceChildren(...parts.flatMap((part) => [document.createElement("wbr"), part]).slice(1));
    }
  }

  const items = all(ITEMS).map((node) => ({
    node,
    name: node.querySelector(".sig-name, code").textContent,
    text: node.textContent.toLowerCase(),
  }));
  // A summary table repeats the entries that it links to.
  const countOf = (some) => new Set(some.map(({ name }) => name)).size;
  const total = countOf(items);
  if (total < FILTER_FROM) return;

  const groups = all(".envvars-section, .envvars-table").filter((group) => group.querySelector(ITEMS));
  const box = Object.assign(document.createElement("div"), { className: "envvars-filter" });
  const input = Object.assign(document.createElement("input"), {
    type: "search",
    placeholder: "Filter by name or description",
    spellcheck: false,
  });
  const count = document.createElement("output");
  input.setAttribute("aria-label", input.placeholder);
  box.append(input, count);

  // The box goes before the first list, and outside everything that it may hide.
  const first = document.querySelector(".envvars-section, .envvars-table, .envvars-entry");
  (first.closest(".table-wrapper, .pst-scrollable-table-container, .wy-table-responsive") ?? first).before(box);

  function filter() {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const shown = items.filter(({ text }) => words.every((word) => text.includes(word)));
    for (const item of items) item.node.classList.toggle(HIDDEN, !shown.includes(item));
    for (const group of groups) {
      group.classList.toggle(HIDDEN, !group.querySelector(`:is(${ITEMS}):not(.${HIDDEN})`));
    }
    count.value = words.length ? `${countOf(shown)} of ${total}` : `${total} entries`;
  }

  input.addEventListener("input", filter);
  // A link must reach its entry even when that is filtered out.
  window.addEventListener("hashchange", () => {
    const target = document.querySelector(":target");
    if (target?.closest(`.${HIDDEN}`)) {
      input.value = "";
      filter();
      target.scrollIntoView();
    }
  });
  filter();
})();
