// Draws the page from the embedded data. Users' text only ever becomes text nodes, except for
// `html` and `gist`, which kontext has rendered from Markdown with everything active taken out.
"use strict";

/** @typedef {Record<string, any>} Row An entry, a candidate, a saved note or a send. */
/** @typedef {Node | string | false | null | undefined} Child */
/**
 * @typedef {object} Tab
 * @property {string} label
 * @property {Child[]} about
 * @property {Child[]} empty
 * @property {Row[]} rows Newest first.
 * @property {(row: Row) => string[]} facets
 * @property {(row: Row) => string} group
 * @property {(row: Row) => HTMLElement} draw
 * @property {(rows: Row[]) => Child[]} [overview]
 */

const PAGE = 60;
const MAX_CHAIN = 12;
const KINDS = ["decision", "convention", "pitfall", "incident", "architecture"];
const FACET_ORDER = [...KINDS, "constraint", "open", "gotcha", "map", "pref", "in force", "stale", "uncertain"];

/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
/** @type {Map<string, Row>} */
const entries = new Map(data.timeline.entries.map((/** @type {Row} */ entry) => [entry.id, entry]));

/** @type {(spec: string, attributes?: Record<string, any>, ...children: Child[]) => HTMLElement} */
function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @type {(options: Intl.DateTimeFormatOptions) => (when: string) => string} */
function formatter(options) {
  const format = new Intl.DateTimeFormat(undefined, options);
  // A date alone would be read as UTC, and could be shown as the day before.
  return (when) => {
    const time = new Date(when.length > 10 ? when : `${when}T12:00`);
    return Number.isNaN(time.getTime()) ? when : format.format(time);
  };
}
const day = formatter({ dateStyle: "medium" });
const month = formatter({ year: "numeric", month: "long" });
const clock = formatter({ timeStyle: "short" });
/** @type {(count: number) => string} */
const number = (count) => count.toLocaleString();
/** @type {(bytes: number) => string} */
const size = (bytes) =>
  bytes < 1e3 ? `${bytes} B` : bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;

// The parts of a card.

/** @type {(text: string) => HTMLElement} */
const code = (text) => h("code", {}, text);
/** @type {(text: string) => HTMLElement} */
const quiet = (text) => h("span.quiet", {}, text);
/** @type {(text: string) => HTMLElement} */
const quote = (text) => h("blockquote.plain", {}, text);
/** @type {(mark: string) => string} "stale: a.rs is gone" is filed under "stale". */
const markName = (mark) => mark.split(":")[0];
/** @type {(id: string) => string} */
const linkTo = (id) => `#timeline/${encodeURIComponent(id)}`;

/** @type {(row: Row, ...more: Child[]) => HTMLElement} */
function topLine(row, ...more) {
  const badges = row.marks.map((/** @type {string} */ mark) => h("span.badge", { "data-hue": markName(mark) }, mark));
  const date = row.date && h("span.quiet.when", {}, day(row.date));
  return h("div.row", {}, h("span.kind", {}, row.kind), ...badges, ...more, date);
}

/** @type {(words: string[]) => Child} */
function chips(words) {
  const chip = (/** @type {string} */ word) => h("button.chip", { click: () => setFilter(word) }, word);
  return words.length > 0 && h("div.row", {}, ...words.map(chip));
}

/** @type {(spec: string, html: string) => HTMLElement} */
function prose(spec, html) {
  const element = h(spec);
  element.innerHTML = html;
  for (const link of element.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  return element;
}

/** @type {(spec: string, facts: Record<string, Child>) => HTMLElement} */
function factList(spec, facts) {
  const known = Object.entries(facts).filter(([, value]) => value);
  return h(spec, {}, ...known.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** @type {Map<string, Set<string>>} Each link in both directions, though files often state only one. */
const links = new Map();
for (const entry of data.timeline.entries) {
  for (const other of [...entry.supersedes, ...entry.superseded_by].filter((id) => entries.has(id))) {
    links.set(entry.id, (links.get(entry.id) ?? new Set()).add(other));
    links.set(other, (links.get(other) ?? new Set()).add(entry.id));
  }
}

/** @type {(entry: Row) => Child} What it replaced and what replaced it, oldest first. */
function chain(entry) {
  const ids = new Set([entry.id]);
  for (const id of ids) for (const next of links.get(id) ?? []) if (ids.size < MAX_CHAIN) ids.add(next);
  const steps = [...ids].flatMap((id) => entries.get(id) ?? []);
  const follows = (/** @type {Row} */ a, /** @type {Row} */ b) =>
    Number(a.supersedes.includes(b.id) || b.superseded_by.includes(a.id));
  steps.sort((a, b) => follows(a, b) - follows(b, a) || (a.date ?? "").localeCompare(b.date ?? ""));
  const step = (/** @type {Row} */ step, /** @type {number} */ at) =>
    h(step === entry ? "li.here" : "li", {},
      h("span", {}, at ? "↳" : "○"),
      step === entry ? h("span.title", {}, step.title) : h("a.title", { href: linkTo(step.id) }, step.title),
      h("span", {}, [step.is_active ? "in force" : step.status, step.date && day(step.date)].filter(Boolean).join(" · ")));
  return steps.length > 1 && h("ol.chain", { "aria-label": "Supersede chain" }, ...steps.map(step));
}

/** @type {(entry: Row) => HTMLElement} */
function entryCard(entry) {
  const toggle = () => opener.setAttribute("aria-expanded", String(card.classList.toggle("open")));
  const opener = h("button", { click: toggle, "aria-expanded": false }, entry.title);
  const { id, file, author, commits } = entry;
  const card = h(entry.is_active ? "article.card" : "article.card.past", { "data-hue": entry.kind },
    topLine(entry), h("h3", {}, opener),
    prose("div.prose.gist", entry.gist), prose("div.prose.folded", entry.html),
    chain(entry), chips([...entry.paths, ...entry.tags.map((/** @type {string} */ tag) => `#${tag}`)]),
    factList("dl.facts.folded", { Id: id, File: file, Author: author, Commits: commits.join(", ") }));
  if (view.id === id) toggle();
  return card;
}

/** @type {(candidate: Row) => HTMLElement} */
function candidateCard(candidate) {
  const replaced = candidate.supersedes.map((/** @type {string} */ id) =>
    h("div", {}, h("a", { href: linkTo(id) }, entries.get(id)?.title ?? id)));
  return h("article.card", { "data-hue": candidate.kind },
    topLine(candidate), h("h3", {}, candidate.title), prose("div.prose", candidate.html),
    ...candidate.evidence.map(quote), chips(candidate.paths),
    factList("dl.facts", {
      From: candidate.source,
      Supersedes: replaced.length > 0 && h("div", {}, ...replaced),
      Id: candidate.id,
    }));
}

/** @type {(note: Row) => HTMLElement} */
function noteCard(note) {
  return h(note.is_active ? "article.card" : "article.card.past", { "data-hue": note.kind },
    topLine(note, quiet(note.id)), h("p.plain", {}, note.content), quote(note.evidence), chips(note.paths));
}

/** @type {(send: Row) => HTMLElement} */
function sendCard(send) {
  const [kind] = tabs.sent.facets(send);
  return h("div.card.send", { "data-hue": kind },
    quiet(clock(send.when)), h("span.kind", {}, kind), h("span", {}, `${send.adapter} → ${send.to}`),
    quiet(send.thread ?? send.event), quiet(size(send.bytes)),
    h("span", { title: `SHA-256 ${send.hash}` }, code(send.hash.slice(0, 8))));
}

// Overviews.

/** @type {(rows: Row[]) => Child[]} A bar for each month of the last ten years. */
function monthChart(rows) {
  const dated = (/** @type {Row[]} */ rows) => rows.filter((row) => row.date);
  const index = (/** @type {Row} */ row) => Number(row.date.slice(0, 4)) * 12 + Number(row.date.slice(5, 7)) - 1;
  const all = dated(data.timeline.entries);
  if (all.length < 20) return [];
  const last = index(all[0]);
  const first = Math.min(Math.max(index(all[all.length - 1]), last - 119), last - 23);
  const counts = Array.from({ length: last - first + 1 }, () => KINDS.map(() => 0));
  for (const row of dated(rows)) if (index(row) >= first) counts[index(row) - first][KINDS.indexOf(row.kind)]++;
  const sum = (/** @type {number[]} */ kinds) => kinds.reduce((a, b) => a + b);
  const most = Math.max(1, ...counts.map(sum));
  const name = (/** @type {number} */ at) => `${Math.floor(at / 12)}-${String((at % 12) + 1).padStart(2, "0")}`;
  const bars = counts.map((kinds, at) => {
    const parts = KINDS.map((kind) => h("i", { "data-hue": kind }));
    parts.forEach((part, kind) => (part.style.height = `${(100 * kinds[kind]) / most}%`));
    const title = `${month(`${name(first + at)}-01`)}: ${sum(kinds)}`;
    return h("button", { title, tabindex: -1, click: () => setFilter(name(first + at)) }, ...parts);
  });
  const ends = [first, last].map((end) => quiet(month(`${name(end)}-01`)));
  return [h("div.chart", {}, ...bars), h("div.axis", {}, ...ends)];
}

/** @type {(sends: Row[]) => Child[]} */
function destinations(sends) {
  const line = (/** @type {string} */ cell, /** @type {string[]} */ ...texts) =>
    h("tr", {}, ...texts.map((text) => h(cell, {}, text)));
  const lines = [...Map.groupBy(sends, (send) => send.to)].map(([to, all]) =>
    line("td", to, number(all.length), size(all.reduce((sum, send) => sum + send.bytes, 0)), day(all[0].when)));
  return [sends.length > 0 && h("table", {}, line("th", "Destination", "Sends", "Size", "Latest"), ...lines)];
}

/** @type {(row: Row) => string[]} */
const kindAndMarks = (row) => [row.kind, ...row.marks.map(markName)];

/** @type {Record<string, Tab>} */
const tabs = {
  timeline: {
    label: "Timeline",
    about: ["What the team has recorded, newest first."],
    empty: ["Nothing is recorded yet. ", code("kontext distill --claude last"), " finds entries in a thread."],
    rows: data.timeline.entries,
    facets: (entry) => [...kindAndMarks(entry), ...(entry.is_active ? ["in force"] : [])],
    group: (entry) => (entry.date ? month(entry.date) : "Undated"),
    draw: entryCard,
    overview: monthChart,
  },
  inbox: {
    label: "Inbox",
    about: ["Candidates that nobody has reviewed. ", code("kontext review"), " promotes or drops them."],
    empty: ["Nothing waits for review."],
    rows: data.inbox,
    facets: kindAndMarks,
    group: (candidate) => (candidate.date ? month(candidate.date) : "Undated"),
    draw: candidateCard,
  },
  context: {
    label: "Saved context",
    about: ["What agents saved for the next thread, by branch. ", code("kontext resume"), " loads it."],
    empty: ["No context is saved. An agent saves it with ", code("context_save"), "."],
    rows: data.context,
    facets: kindAndMarks,
    group: (note) => note.branch ?? "No branch",
    draw: noteCard,
  },
  sent: {
    label: "Sent",
    about: ["What has left this machine: every prompt and event given to an adapter. The log holds no content."],
    empty: ["kontext has sent nothing from this clone."],
    rows: data.sent,
    facets: (send) => [send.event ? "event" : "prompt"],
    group: (send) => day(send.when),
    draw: sendCard,
    overview: destinations,
  },
};

// Filtering and drawing.

const view = { tab: "timeline", id: "", facets: new Set(), rows: /** @type {Row[]} */ ([]), drawn: 0 };
/** @type {Map<Row, string>} */
const searchable = new Map();

/** @type {(row: Row) => string} */
function textOf(row) {
  if (!searchable.has(row)) {
    const { html = "", gist, is_active, tags = [], ...rest } = row;
    const body = html.replace(/<[^>]*>/g, "").replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
    const hashTags = tags.map((/** @type {string} */ tag) => `#${tag}`);
    searchable.set(row, [...Object.values(rest).flat(), body, ...hashTags].join("\n").toLowerCase());
  }
  return searchable.get(row) ?? "";
}

/** @type {() => string[]} */
const filterWords = () => byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);

/** @type {(text: string) => void} */
function setFilter(text) {
  byId("filter").value = text;
  draw();
}

function draw() {
  const [tab, words] = [tabs[view.tab], filterWords()];
  const matching = (/** @type {Tab} */ tab) => tab.rows.filter((row) => words.every((word) => textOf(row).includes(word)));
  const count = (/** @type {number} */ n) => h("span.count", {}, number(n));
  byId("tabs").replaceChildren(...Object.entries(tabs).map(([name, each]) =>
    h("a", { href: `#${name}`, "aria-current": each === tab ? "page" : null }, each.label, count(matching(each).length))));

  view.rows = matching(tab).filter((row) => [...view.facets].every((facet) => tab.facets(row).includes(facet)));
  const counts = new Map([...FACET_ORDER, ...view.facets].map((facet) => [facet, 0]));
  for (const facet of view.rows.flatMap(tab.facets)) counts.set(facet, (counts.get(facet) ?? 0) + 1);
  const offered = [...counts].filter(([facet, n]) => n > 0 || view.facets.has(facet));
  byId("facets").replaceChildren(...offered.map(([facet, n]) => {
    const click = () => {
      if (!view.facets.delete(facet)) view.facets.add(facet);
      draw();
      [...byId("facets").children].find((button) => button.dataset.hue === facet)?.focus();
    };
    return h("button", { "data-hue": facet, "aria-pressed": view.facets.has(facet), click }, facet, count(n));
  }));

  byId("about").replaceChildren(...tab.about);
  byId("overview").replaceChildren(h("div", {}, ...(tab.overview?.(view.rows) ?? [])));
  const nothing = tab.rows.length > 0 ? ["Nothing matches the filter."] : tab.empty;
  byId("list").replaceChildren(...(view.rows.length > 0 ? [] : [h("p.empty", {}, ...nothing)]));
  byId("list").dataset.tab = view.tab;
  view.drawn = 0;
  drawMore();
  scrollTo(0, 0);
}

/** Only what is scrolled to is drawn, so the page stays quick with any number of rows. */
function drawMore() {
  const [tab, end] = [tabs[view.tab], Math.min(view.drawn + PAGE, view.rows.length)];
  for (; view.drawn < end; view.drawn++) {
    const [before, row] = [view.rows[view.drawn - 1], view.rows[view.drawn]];
    if (!before || tab.group(before) !== tab.group(row)) byId("list").append(h("h2", {}, tab.group(row)));
    byId("list").append(tab.draw(row));
  }
  Object.assign(byId("more"), { hidden: end === view.rows.length, textContent: `${number(view.rows.length - end)} more` });
  highlight(filterWords().filter((word) => word.length > 1));
}

/** @type {(words: string[]) => void} */
function highlight(words) {
  const found = new Highlight();
  const texts = document.createTreeWalker(byId("list"), NodeFilter.SHOW_TEXT);
  for (let node; words.length > 0 && (node = texts.nextNode()); ) {
    const text = node.nodeValue?.toLowerCase() ?? "";
    for (const word of words) {
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
        found.add(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length }));
      }
    }
  }
  CSS.highlights.set("found", found);
}

/** `#inbox` names a tab, and `#timeline/<id>` an entry. */
function followAddress() {
  const [tab, id = ""] = location.hash.slice(1).split("/");
  const wasOnEntry = view.id !== "";
  Object.assign(view, { tab: Object.hasOwn(tabs, tab) ? tab : "timeline", id: decodeURIComponent(id), facets: new Set() });
  if (id || wasOnEntry) byId("filter").value = view.id;
  draw();
}

document.title = `${data.repository} · kontext`;
byId("repository").textContent = data.repository;
byId("written").textContent = [data.branch, `as of ${day(data.written)}, ${clock(data.written)}`].filter(Boolean).join(" · ");
const problems = [...data.timeline.problems, ...data.problems];
if (problems.length > 0) {
  const lines = problems.map((/** @type {string} */ problem) => h("p.plain", {}, problem));
  byId("problems").append(h("details", {}, h("summary", {}, `Could not be read: ${lines.length}`), ...lines));
}
byId("filter").addEventListener("input", draw);
byId("more").addEventListener("click", drawMore);
new IntersectionObserver(([more]) => more.isIntersecting && drawMore(), { rootMargin: "800px" }).observe(byId("more"));
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("filter")) return;
  event.preventDefault();
  byId("filter").select();
});
addEventListener("hashchange", followAddress);
followAddress();
