const $ = id => document.getElementById(id);
const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
const STATUSES = {complete: "", unsure: "No category is likely enough.", empty: "The answer appears as you type."};
let timer, latest;

function show(message, result = {}) {
  $("said").textContent = message;
  for (const name of ["predicted", "alternatives"]) {
    const rows = (result[name] ?? []).map(({path, id, confidence}) => {
      const row = made("li");
      row.append(
        made("span", {textContent: path.join(" › ") + (id ? ` [${id}]` : "")}),
        made("progress", {value: confidence}),
        made("b", {textContent: `${(100 * confidence).toFixed(1)}%`}),
      );
      return row;
    });
    $(name).replaceChildren(...rows);
    $(name).parentElement.hidden = !rows.length;
  }
}

async function ask() {
  const own = latest = {};
  try {
    const response = await fetch("v1/predict", {
      method: "POST",
      headers: {"Content-Type": "application/json", ...($("token").value && {Authorization: `Bearer ${$("token").value}`})},
      body: JSON.stringify({texts: [$("text").value], top_k: 5}),
    });
    const body = await response.json();
    if (own !== latest) return;
    if (response.status === 401) {
      $("lock").hidden = false;
      show("This service needs its token.");
    } else if (response.ok) {
      show(STATUSES[body.results[0].status] ?? "", body.results[0]);
    } else {
      show(body.detail);
    }
  } catch {
    if (own === latest) show("The service does not answer.");
  }
}

addEventListener("input", () => { clearTimeout(timer); timer = setTimeout(ask, 150); });
