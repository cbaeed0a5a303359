"use strict";
// The corpus's text reaches the page only as text nodes.
const PAGE = 100;
const byId = (id) => document.getElementById(id);
const sets = JSON.parse(byId("data").textContent);
const view = { sort: "id", direction: 1, shown: PAGE };
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function element(tag, children, className = "") {
  const node = document.createElement(tag);
  node.append(...children);
  node.className = className;
  return node;
}

function line(label, children, className) {
  const nodes = [element("dt", [label]), element("dd", children, className)];
  for (const node of nodes) node.dir = "auto";
  return nodes;
}

function playButton(utterance) {
  const button = element("button", ["▶"]);
  button.setAttribute("aria-label", `Play ${utterance.id}`);
  button.onclick = () => {
    const player = byId("player");
    if (player.src === utterance.audio && !player.paused) return player.pause();
    player.src = utterance.audio;
    player.play();
  };
  return button;
}

function row(set, utterance, system) {
  const own = utterance.outputs[system];
  const heard = own.heard.flatMap(([tag, words]) => [element(tag, [words]), " "]);
  const lines = heard.length ? line("Transcript", heard) : [];
  for (const reference of utterance.references) lines.push(...line("Reference", [reference], "reference"));
  utterance.outputs.forEach((output, n) => {
    if (output.text !== null && (n === system || byId("all").checked)) {
      lines.push(...line(set.systems[n], [output.text]));
    }
  });
  const figures = [utterance.seconds, own.wer, own.chrf];
  return element("tr", [
    element("td", [...(utterance.audio ? [playButton(utterance)] : []), element("bdi", [utterance.id])]),
    ...figures.map((figure) => element("td", [figure === null ? "" : figure.toFixed(1)], "number")),
    element("td", [element("dl", lines)]),
  ]);
}

function render() {
  const set = sets[byId("set").selectedIndex];
  const system = byId("system").selectedIndex;
  const words = folded(byId("search").value).split(/\s+/);
  const found = set.utterances.filter((each) => words.every((word) => each.searched.includes(word)));
  const value = (each) => each[view.sort] ?? each.outputs[system][view.sort] ?? -1;
  found.sort((a, b) => view.direction * ((value(a) > value(b)) - (value(a) < value(b))));
  const rows = found.slice(0, view.shown).map((each) => row(set, each, system));
  byId("list").tBodies[0].replaceChildren(...rows);
  const sample = set.utterances.length < set.size ? `, spread evenly over the set's ${set.size}` : "";
  byId("count").textContent = `${found.length} of ${set.utterances.length} utterances${sample}.`;
  byId("more").hidden = found.length <= view.shown;
}

function restart() {
  view.shown = PAGE;
  render();
}

function chooseSet() {
  byId("system").replaceChildren(...sets[byId("set").selectedIndex].systems.map((name) => new Option(name)));
  restart();
}

for (const utterance of sets.flatMap((set) => set.utterances)) {
  const outputs = utterance.outputs.flatMap((output) => [output.text, ...output.heard.map((part) => part[1])]);
  utterance.searched = folded([utterance.id, ...utterance.references, ...outputs].join(" "));
}
for (const button of document.querySelectorAll("[data-sort]")) {
  button.onclick = () => {
    view.direction = view.sort === button.dataset.sort ? -view.direction : 1;
    view.sort = button.dataset.sort;
    for (const cell of byId("list").tHead.rows[0].cells) cell.removeAttribute("aria-sort");
    button.parentNode.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
    restart();
  };
}
byId("set").append(...sets.map((set) => new Option(set.name)));
byId("set").onchange = chooseSet;
byId("system").onchange = byId("all").onchange = byId("search").oninput = restart;
byId("more").onclick = () => {
  view.shown += 5 * PAGE;
  render();
};
chooseSet();
