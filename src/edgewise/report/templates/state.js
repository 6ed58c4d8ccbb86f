// The result, what the reader has chosen of it, and the controls that choose.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { edges, nodes, groups, colors } = data;
const tested = data.fdr !== null;
const allRows = edges.ends.map((_, row) => row);

const NOTHING = { variable: null, edge: null, module: null };
const state = { view: data.views[0], level: data.fdr, questions: ["q_value", "q_difference"], ...NOTHING };
const renderers = [];

function update(changes) {
  Object.assign(state, changes);
  for (const render of renderers) render();
}

const choose = (choice) => update({ ...NOTHING, ...choice });

// Children are appended as nodes or as text, so that a name is never read as markup.
function filled(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);
const svg = (tag, ...rest) => filled(document.createElementNS($("map").namespaceURI, tag), ...rest);

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const qText = (q) => (q === null ? "" : q === 0 ? "< 1e-300" : q < 0.001 ? q.toExponential(1) : q.toPrecision(2));
const valueText = (value) => (value === null ? "–" : tested ? value.toFixed(2) : value.toPrecision(2)).replace(/^-/, "−");
const nameButton = (variable) => html("button", { class: "name", "data-variable": variable }, nodes.names[variable]);
const otherEnd = (row, variable) => edges.ends[row].find((end) => end !== variable);
const passes = (row) => !tested || state.questions.some((q) => (edges[q][row] ?? Infinity) <= state.level);
const inView = (row) => state.view.strokes[row] >= 0 && passes(row);
const isMarked = (row) => inView(row) && !data.strokes[state.view.strokes[row]].faint;
const rowsOf = (variable) => allRows.filter((row) => edges.ends[row].includes(variable) && isMarked(row));

document.addEventListener("click", ({ target }) => {
  const [kind, index] = Object.entries(target.closest("[data-variable], [data-edge], [data-module]")?.dataset ?? {})[0] ?? [];
  if (kind === undefined) return;
  const fromAfar = !target.closest("#network");
  choose({ [kind]: Number(index) });
  if (fromAfar) $("network").scrollIntoView({ behavior: "smooth" });
});

for (const view of data.views.length > 1 ? data.views : []) {
  const button = html("button", { class: view.isGroup ? "group" : "" }, view.name);
  button.addEventListener("click", () => update({ view }));
  renderers.push(() => button.setAttribute("aria-pressed", state.view === view));
  $("views").append(button);
}

const lowerNames = nodes.names.map((name) => name.toLowerCase());

function search(takeNearest) {
  const typed = $("find").value;
  const query = typed.trim().toLowerCase();
  const matches = query ? lowerNames.flatMap((name, i) => (name.includes(query) ? [i] : [])) : [];
  $("matches").replaceChildren(...matches.slice(0, 20).map((i) => html("option", { value: nodes.names[i] })));
  const exact = matches.find((i) => nodes.names[i] === typed) ?? matches.find((i) => lowerNames[i] === query);
  choose({ variable: exact ?? (takeNearest || matches.length === 1 ? matches[0] : null) ?? null });
  if (query && !matches.length) $("details").replaceChildren(html("p", {}, `No variable matches “${typed}”.`));
}
$("find").addEventListener("input", () => search(false));
$("find").addEventListener("keydown", ({ key }) => key === "Enter" && search(true));
