const $ = id => document.getElementById(id);
const plain = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let taxonomy, words, row, choices = [], listed = [], marked = new Set(), active = 0, waiting = true;

function made(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function pathView(path, id) {
  const above = path.slice(0, -1).filter((name, level) => name !== path[level + 1]).map(name => `${name} › `).join("");
  return made("span", {}, made("span", {className: "above"}, above), made("b", {}, path.at(-1)), id ? ` [${id}]` : "");
}

function matches(query) {
  const terms = query.split(/[\s>›]+/).filter(Boolean), ranked = [[], [], [], []];
  words.forEach(({id, name, all}, node) => {
    if (!terms.every(term => all.includes(term))) return;
    const begins = name.startsWith(query) || id.startsWith(query);
    ranked[id === query || name === query ? 0 : begins ? 1 : terms.every(term => name.includes(term)) ? 2 : 3].push(node);
  });
  const leavesFirst = ranked[0].sort((a, b) => words[a].inner - words[b].inner);
  return [leavesFirst, ...ranked.slice(1)].flat().slice(0, 12).map(node => ({node}));
}

function drawChoices() {
  const query = plain($("search").value.trim());
  listed = query ? matches(query) : choices;
  $("choices").replaceChildren(...listed.map(({node, confidence, note}, place) => made(
    "li",
    {role: "option", ariaSelected: marked.has(node), className: query && place === active ? "active" : "", onclick: () => choose(node)},
    made("kbd", {}, query || place > 8 ? "" : place + 1),
    made("span", {}, pathView(...taxonomy.nodes[node]), made("em", {}, note ?? (query && words[node].inner ? "has subcategories" : ""))),
    made("span", {}, confidence == null ? "" : `${(100 * confidence).toFixed(1)}%`),
  )));
  if (!listed.length) $("choices").append(made("p", {}, "No category has these words."));
}

function endSearch() {
  $("search").value = "";
  $("search").blur();
  active = 0;
  drawChoices();
}

function draw(state) {
  row = state.row;
  const total = state.decided + state.left;
  $("count").textContent = `${state.decided.toLocaleString("en")} of ${total.toLocaleString("en")} decided`;
  Object.assign($("progress"), {max: total || 1, value: state.decided});
  $("undo").disabled = !state.can_undo;
  $("skip").disabled = $("confirm").disabled = document.querySelector("main").hidden = !row;
  $("finished").hidden = Boolean(row);
  if (!row) return;
  const unknown = row.unknown_label.map(path => ` · its label, ${path.join(" › ")}, is not in the taxonomy`).join("");
  $("place").textContent = row.place + (row.skipped ? " · skipped before" : "") + unknown;
  $("text").textContent = row.text;
  choices = row.choices;
  marked = new Set(taxonomy.multi_path ? row.marked : []);
  $("similar").replaceChildren(...row.similar.map(
    ({text, label}) => made("li", {}, made("span", {}, text), ...label.map(path => made("small", {}, pathView(path)))),
  ));
  $("similar").parentElement.hidden = !row.similar.length;
  endSearch();
}

async function ask(route, body) {
  const options = body && {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify(body)};
  const response = await fetch(route, options).catch(() => {
    throw new Error("The review has stopped, and this was not saved. Start it again, and repeat the key.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

// The page moves on only when the change is stored, and takes no key for a row that it has not shown.
async function change(route, body) {
  if (waiting) return;
  waiting = true;
  try {
    draw(await ask(route, body));
    $("problem").textContent = "";
  } catch (error) {
    $("problem").textContent = error.message;
  }
  waiting = false;
}

const decide = nodes => row && change("decide", {row: row.number, nodes, edition: taxonomy.edition});

function choose(node) {
  if (!taxonomy.multi_path) return decide([node]);
  if ($("search").value || !marked.delete(node)) marked.add(node);
  if (!choices.some(choice => choice.node === node)) choices.push({node});
  endSearch();
}

const undo = () => change("undo", {}), skip = () => decide(null), confirmMarked = () => decide([...marked]);
for (const [id, action] of Object.entries({undo, skip, confirm: confirmMarked})) {
  $(id).onclick = () => { $(id).blur(); action(); };
}
$("search").oninput = () => { active = 0; drawChoices(); };

addEventListener("keydown", event => {
  const {key} = event, searching = document.activeElement === $("search");
  const step = by => () => { active = Math.max(0, Math.min(listed.length - 1, active + by)); drawChoices(); };
  const typed = $("search").value.trim();
  let action;
  if (event.isComposing || (document.activeElement.tagName === "BUTTON" && ["Enter", " "].includes(key))) return;
  if (event.ctrlKey || event.metaKey || event.altKey) action = key === "z" && !searching && undo;
  else if (typed) action = {ArrowDown: step(1), ArrowUp: step(-1), Escape: endSearch, Enter: () => listed[active] && choose(listed[active].node)}[key];
  else if (/^[1-9]$/.test(key) && !searching) action = () => row && choices[key - 1] && choose(choices[key - 1].node);
  else action = {ArrowRight: skip, ArrowLeft: undo, Escape: endSearch, "/": () => $("search").focus(), Enter: taxonomy?.multi_path && confirmMarked}[key];
  if (action) {
    event.preventDefault();
    if (!event.repeat || typed) action();
  } else if (key.length === 1 && key !== " " && !event.ctrlKey && !event.metaKey) {
    $("search").focus();
  }
});

ask("taxonomy").then(found => {
  taxonomy = found;
  const parents = new Set(found.nodes.map(([path]) => JSON.stringify(path.slice(0, -1))));
  words = found.nodes.map(([path, id]) => ({
    id: plain(id ?? ""), name: plain(path.at(-1)), all: plain([...path, id ?? ""].join(" ")), inner: parents.has(JSON.stringify(path)),
  }));
  $("confirm").hidden = $("several").hidden = !found.multi_path;
  waiting = false;
  change("state");
}, error => { $("problem").textContent = error.message; });
