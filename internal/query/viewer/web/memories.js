// The list of memories. What can be done to them is plugged in by each kind of page.

/**
 * @typedef {object} Selection The ticked memories.
 * @property {() => object[]} memories
 * @property {() => void} clear
 * @property {(listener: () => void) => void} onChange
 * @typedef {{hint?: string, actions?: (memory: object) => Child, bar?: (selection: Selection) => Child}} MemoryTools
 */

/** @type {MemoryTools} */
const memoryExtension = {};

/** @param {MemoryTools} tools */
function extendMemories(tools) {
  Object.assign(memoryExtension, tools);
}

const onlyWords = new Map([
  ["contradicted", "Only in contradiction"],
  ["own", "Only written by you"],
  ["private", "Only private"],
]);

/** @type {(Facet & {of: (memory: object) => (string | undefined)[]})[]} */
const memoryFacets = [
  { ...statusFacet, of: (memory) => [memory.status, memory.recorded] },
  { ...typeFacet, of: (memory) => [memory.type] },
  { ...platformFacet, of: (memory) => [memory.platform] },
  { ...projectFacet, of: (memory) => [memory.project] },
  { ...monthFacet, of: (memory) => [monthOf(memory.learned)] },
  {
    name: "only",
    any: "All memories",
    word: (mark) => onlyWords.get(mark),
    of: (memory) => [...onlyWords.keys()].filter((mark) => memory[mark]),
  },
];

/**
 * @param {object[]} memories
 * @param {(typeof memoryFacets)[number]} facet
 * @returns {string[]} Its values, the newest month or the commonest first. There are none if none would narrow the list.
 */
function facetChoices(memories, facet) {
  const values = memories.flatMap((memory) => [...new Set(facet.of(memory))]).filter(Boolean);
  const groups = [...Map.groupBy(values, String).values()];
  if (groups.every((group) => group.length === memories.length)) return [];
  if (facet.name === monthFacet.name) groups.sort((a, b) => b[0].localeCompare(a[0]));
  else groups.sort((a, b) => b.length - a.length);
  return groups.map(([value]) => value);
}

/** @type {WeakMap<object, string>} */
const foldedMemories = new WeakMap();

/**
 * @param {object} memory
 * @param {Record<string, string>} filters
 * @param {string[]} terms
 * @returns {boolean}
 */
function memoryPasses(memory, filters, terms) {
  if (memoryFacets.some((facet) => filters[facet.name] && !facet.of(memory).includes(filters[facet.name]))) return false;
  if (terms.length === 0) return true;
  if (!foldedMemories.has(memory)) {
    foldedMemories.set(memory, fold([memory.text, memory.handle, memory.project, memory.subject, memory.tags].join(" ")));
  }
  return holdsAll(foldedMemories.get(memory), terms);
}

/**
 * @param {object} memory
 * @param {Map<string, object>} all
 * @returns {Child}
 */
function memoryLinks({ links = [] }, all) {
  const lines = links
    .filter(({ to }) => all.has(to))
    .map(({ label, to }) => {
      const link = el("a", { href: addressOf(["memories", to]), dir: "auto" }, all.get(to).text.slice(0, 200));
      return el("p", { class: label === "Contradicts" ? "link conflict" : "link" }, el("span", {}, label), link);
    });
  const rest = lines.slice(3);
  return [lines.slice(0, 3), rest.length > 0 && folded(count(rest.length, "more link"), () => rest)];
}

/**
 * Cuts a long text down to its match or its start, so that the list stays one.
 * @param {string} text
 * @param {string[]} terms
 * @param {string} [boxId] That of the checkbox which the text labels.
 * @returns {Child}
 */
function memoryText(text, terms, boxId) {
  const longest = 600;
  const label = (content) => el("label", { for: boxId, class: "text", dir: "auto" }, content);
  if (text.length <= longest) return label(marked(text, terms));
  const match = marked(text, terms, longest / 4);
  const part = match === text ? text.slice(0, longest).toWellFormed() : match;
  return [label([part, "…"]), folded("Whole text", () => clipped("div", text))];
}

/**
 * @param {object} memory
 * @returns {HTMLElement}
 */
function memoryDetails(memory) {
  const { conversation, message } = memory.source ?? {};
  const details = [
    typeName(memory.type),
    memory.own && "Written by you",
    memory.project && `Project ${memory.project}`,
    memory.subject && `About ${memory.subject}`,
    memory.confidence !== undefined && `${Math.round(100 * memory.confidence)}% confidence`,
    day(memory.learned),
    ...(memory.tags ?? []).map((tag) => `#${tag}`),
  ];
  const origin = { class: "source", href: addressOf(["conversations", conversation, message]) };
  return el(
    "p",
    { class: "details" },
    el("span", { class: "status", "data-status": memory.status }, memory.status),
    memory.private && el("span", { class: "badge" }, "private"),
    platformTag(memory.platform),
    details.map((detail) => detail && el("bdi", {}, detail)),
    conversation && el("a", origin, message ? "Source message" : "Source conversation"),
  );
}

/**
 * @param {object} memory
 * @param {{all: Map<string, object>, terms?: string[], selection?: object, actions?: MemoryTools["actions"]}} options
 * @returns {HTMLLIElement}
 */
function memoryCard(memory, { all, terms = [], selection, actions }) {
  const box = selection?.checkbox(memory);
  const body = el("div", {}, memoryText(memory.text, terms, box?.id), memoryDetails(memory), memoryLinks(memory, all));
  const tools = actions && el("div", { class: "row actions" }, actions(memory));
  const card = el("li", { class: "card memory", "data-id": memory.id }, box && [box, selection.shortcut()], body, tools);
  card.classList.toggle("retired", !memory.holds);
  return card;
}

/**
 * Keeps the ticks, and shows a bar while there are any.
 * @param {() => Map<string, object>} all Gives every memory by its id.
 * @param {() => object[]} listed Gives those that pass the filters.
 */
function memorySelection(all, listed) {
  const ticked = new Set();
  const listeners = [];
  const summary = el("strong", { role: "status" });
  const everything = button("", tickListed, { class: "plain small" });
  const header = el("div", { class: "row" }, summary, everything, button("Clear", clear, { class: "plain small" }));
  const node = el("aside", { class: "selection", hidden: true, "aria-label": "The ticked memories" }, header);

  /** Brings the bar and the boxes up to date, and drops the ticks of memories that are gone. */
  function update() {
    for (const id of ticked) {
      if (!all().has(id)) ticked.delete(id);
    }
    for (const box of node.parentElement.querySelectorAll(".memory > input")) box.checked = ticked.has(box.parentElement.dataset.id);
    const unticked = listed().filter(({ id }) => !ticked.has(id));
    summary.textContent = `${number(ticked.size)} selected`;
    everything.textContent = `Select all ${number(listed().length)}`;
    everything.hidden = unticked.length === 0;
    node.hidden = ticked.size === 0;
    for (const listener of listeners) listener();
  }

  function enter() {
    const controls = [...node.querySelectorAll("button, input, select")];
    controls.find((control) => !header.contains(control))?.focus();
  }

  function tickListed() {
    for (const { id } of listed()) ticked.add(id);
    update();
    enter();
  }

  function clear() {
    const hadFocus = node.contains(document.activeElement);
    ticked.clear();
    update();
    if (hadFocus) main.querySelector("h1").focus({ preventScroll: true });
  }

  function checkbox({ id }) {
    const box = el("input", { type: "checkbox", id: `memory-${id}`, checked: ticked.has(id) });
    box.addEventListener("change", () => {
      if (box.checked) ticked.add(id);
      else ticked.delete(id);
      update();
    });
    return box;
  }

  return {
    node,
    update,
    clear,
    checkbox,
    memories: () => [...ticked].map((id) => all().get(id)),
    onChange: (listener) => listeners.push(listener),
    // The bar follows the list, so a ticked memory offers the keyboard a way straight to it.
    shortcut: () => button("Go to the selection", enter, { class: "shortcut small primary" }),
  };
}

/** @returns {Promise<View>} */
async function memoriesView() {
  let all = new Map();
  let listed = [];
  let terms = [];
  /** The id of the memory that is shown alone with its links, or "" for the whole list. */
  let alone;
  /** How far the whole list was drawn when it was last left. */
  let rows = 0;

  const selection = memorySelection(
    () => all,
    () => listed,
  );
  const filters = filterBar("Search memories", memoryFacets, onFilter);
  const list = pagedList({ class: "memories" }, (memory) =>
    memoryCard(memory, { all, terms, selection, actions: memoryExtension.actions }),
  );
  const found = el("p", { class: "quiet found", role: "status" });
  const node = el("div", { class: "page" }, el("h1", { tabindex: -1 }, "Memories"), filters.node, found, list.nodes, selection.node);
  fill(selection.node, {}, [memoryExtension.bar?.(selection)]);

  function listAlone() {
    const memory = all.get(alone);
    const ids = memory ? [alone, ...(memory.links ?? []).map(({ to }) => to)] : [];
    listed = [...new Set(ids)].map((id) => all.get(id));
    const showAll = el("a", { href: addressOf(["memories"], {}) }, "Show all");
    found.replaceChildren(memory ? "One memory, with those linked to it. " : "There is no such memory here. ", showAll);
  }

  function listFiltered() {
    const values = filters.values();
    listed = [...all.values()].filter((memory) => memoryPasses(memory, values, terms));
    const phrases = phrasesOf(values.q);
    const exact = new Set(terms.length > 0 ? listed.filter((memory) => phraseIn(foldedMemories.get(memory), phrases)) : []);
    listed.sort((a, b) => exact.has(b) - exact.has(a) || Boolean(b.holds) - Boolean(a.holds));
    const hint = listed.length > 0 && memoryExtension.hint;
    found.textContent = [`${number(listed.length)} of ${memoryCount(all.size)}.`, hint].filter(Boolean).join(" ");
  }

  async function show() {
    terms = termsOf(filters.values().q);
    if (alone) listAlone();
    else listFiltered();
    await list.show((from) => pageOf(listed, from), rows);
    selection.update();
  }

  function onFilter() {
    if (alone) history.replaceState(history.state, "", addressOf(["memories"], filters.values()));
    alone = "";
    rows = 0;
    show();
  }

  async function load() {
    all = await loadMemories();
    filters.offer((facet) => facetChoices([...all.values()], facet));
  }

  await load();
  return {
    node,
    async open(request) {
      const [id = ""] = request.parts;
      if (alone === "") rows = list.drawn();
      const filtered = filters.follow(request);
      if (filtered) rows = 0;
      if (!filtered && id === alone) return;
      alone = id;
      await show();
    },
    async refresh() {
      await load();
      if (alone === "") rows = list.drawn();
      await show();
    },
  };
}

registerView({ name: "memories", label: "Memories", order: 20, make: memoriesView });
