"use strict";
// Data reaches the page only as text nodes and properties, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const { pairs, labels, models } = data;
const PAGE = 20, SHOWN_BOXES = 3, LONGEST_ALIGNED = 60;
const COLOURS = ["#0173b2", "#b85c00", "#027a59", "#9c4f96", "#6b6b6b", "#7a5c2e"];
const byId = (id) => document.getElementById(id);
const unpack = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const colour = (label) => COLOURS[label % COLOURS.length];

function make(tag, { style, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.style, style);
  element.append(...children.filter((child) => child != null));
  return element;
}

for (const answers of models.flatMap((model) => [model.own, model.foil]).filter(Boolean)) {
  answers.predicted = unpack(answers.predicted);
  answers.percent = unpack(answers.percent);
}
const searched = pairs.id.map((id, i) => `${id} ${pairs.premise[i]} ${pairs.hypothesis[i]}`.toLowerCase());
const named = (name) => models.find((model) => model.name === name);
const isRight = (model, i) => model.own.predicted[i] === pairs.gold[i];
const EFFECTS = {
  helped: (model, i) => isRight(model, i) && !isRight(named(model.twin), i),
  hurt: (model, i) => !isRight(model, i) && isRight(named(model.twin), i),
  flipped: (model, i) => model.own.predicted[i] !== model.foil.predicted[i],
};

function overlay(model, i) {
  const weights = unpack(model.image[i]);
  const place = (left, top, right, bottom) => ({
    left: `${100 * left}%`, top: `${100 * top}%`,
    width: `${100 * (right - left)}%`, height: `${100 * (bottom - top)}%`,
  });
  if (model.onBoxes) {
    const corners = [...unpack(data.boxes[pairs.image[i]])].map((value) => value / 255);
    const best = [...weights.keys()].sort((a, b) => weights[b] - weights[a]).slice(0, SHOWN_BOXES);
    return best.map((k) => make("span", {
      className: "box", style: { ...place(...corners.slice(4 * k, 4 * k + 4)), opacity: weights[k] / 255 },
    }));
  }
  const side = Math.round(Math.sqrt(weights.length));
  return [...weights.keys()].filter((k) => weights[k]).map((k) => {
    const [x, y] = [k % side, Math.floor(k / side)];
    const style = { ...place(x / side, y / side, (x + 1) / side, (y + 1) / side), opacity: weights[k] / 400 };
    return make("span", { className: "cell", style });
  });
}

function picture(number, caption, marks = []) {
  const image = make("img", { src: `images/${number}.jpg`, alt: caption, loading: "lazy" });
  return make("figure", {}, make("div", { className: "frame" }, image, ...marks), make("figcaption", {}, caption));
}

function pictures(model, i) {
  if (pairs.image[i] == null) return null;
  const looks = model.onBoxes ? `${model.title}'s most attended regions` : `the cells that H's words match best in ${model.title}`;
  const own = model.image ? picture(pairs.image[i], `Image, with ${looks}`, overlay(model, i)) : picture(pairs.image[i], "Image");
  return make("div", { className: "pictures" }, own, pairs.foil && picture(pairs.foil[i], "Foil"));
}

function alignment(model, i) {
  const [premise, hypothesis] = pairs.tokens[i].map((sentence) => sentence.split(" "));
  if (Math.max(premise.length, hypothesis.length) > LONGEST_ALIGNED) {
    return make("p", { className: "quiet" }, `Alignments are drawn for up to ${LONGEST_ALIGNED} tokens.`);
  }
  const weights = unpack(model.words[i]);
  const rows = hypothesis.map((word, h) => make("tr", {}, make("th", { scope: "row" }, word), ...premise.map((other, p) => {
    const weight = weights[h * premise.length + p] / 255;
    return make("td", { title: `${word} → ${other}: ${Math.round(100 * weight)}%`, style: { background: `rgb(1 115 178 / ${weight})` } });
  })));
  const head = make("tr", {}, make("th"), ...premise.map((word) => make("th", { scope: "col" }, word)));
  return make("figure", { className: "alignment" },
    make("table", {}, make("thead", {}, head), make("tbody", {}, ...rows)),
    make("figcaption", {}, `${model.title}: how each word of H attends to P`));
}

function answer(answers, i) {
  if (!answers) return [make("td"), make("td")];
  const percent = [...answers.percent.subarray(i * labels.length, (i + 1) * labels.length)];
  const title = labels.map((label, k) => `${label} ${percent[k]}%`).join(", ");
  const parts = percent.map((share, k) => make("span", { style: { width: `${share}%`, background: colour(k) } }, share >= 15 ? String(share) : ""));
  const right = answers.predicted[i] === pairs.gold[i];
  return [
    make("td", {}, make("div", { className: "bar", title, role: "img", ariaLabel: title }, ...parts)),
    make("td", { className: right ? "" : "wrong" }, `${right ? "✓" : "✗"} ${labels[answers.predicted[i]]}`),
  ];
}

function card(model, i) {
  const facts = {
    Premise: pairs.premise[i], Hypothesis: pairs.hypothesis[i], Gold: labels[pairs.gold[i]],
    Tags: pairs.tags[i].join(", "), Pair: pairs.id[i] + (pairs.hard[i] ? " (hard)" : ""),
  };
  const list = Object.entries(facts).filter(([, text]) => text).flatMap(([name, text]) =>
    [make("dt", {}, name), make("dd", { className: name.toLowerCase() }, text)]);
  const aligner = model.words ? model : models.find((other) => other.words);
  const headings = ["Probabilities (%)", ...(pairs.foil ? ["With the foil"] : [])];
  const head = make("tr", {}, make("th", {}, "Model"), ...headings.map((text) => make("th", { colSpan: 2 }, text)));
  const rows = models.map((other) => make("tr", { className: other === model ? "chosen" : "" },
    make("th", { scope: "row" }, other.title), ...answer(other.own, i), ...(pairs.foil ? answer(other.foil, i) : [])));
  return make("article", {}, pictures(model, i),
    make("div", { className: "text" }, make("dl", {}, ...list), aligner && alignment(aligner, i)),
    make("table", { className: "answers" }, make("thead", {}, head), make("tbody", {}, ...rows)));
}

let matches = [], first = 0;

function draw() {
  const model = named(byId("model").value), shown = matches.slice(first, first + PAGE);
  const total = matches.length.toLocaleString("en");
  byId("pairs").replaceChildren(...shown.map((i) => card(model, i)));
  byId("count").textContent = shown.length ? `${first + 1}–${first + shown.length} of ${total} pairs` : "No pair matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= matches.length;
}

function filter() {
  const model = named(byId("model").value), effects = byId("effect");
  for (const option of effects.options) {
    option.disabled = option.value !== "" && !(option.value === "flipped" ? model.foil : model.twin);
  }
  if (effects.selectedOptions[0].disabled) effects.value = "";
  const [effect, label, tag, split, search] = ["effect", "label", "tag", "split", "search"].map((id) => byId(id).value);
  const words = search.toLowerCase().split(/\s+/);
  matches = [...pairs.id.keys()].filter((i) =>
    (!effect || EFFECTS[effect](model, i)) && (!label || labels[pairs.gold[i]] === label) &&
    (!tag || pairs.tags[i].includes(tag)) && (!split || pairs.hard[i]) &&
    words.every((word) => searched[i].includes(word)));
  byId("verdict").textContent = model.verdict ?? "";
  first = 0;
  draw();
}

document.title = byId("title").textContent = `Grounded entailment: ${data.name}`;
byId("source").textContent = `${data.source} Each model is its first seed's.`;
byId("model").append(...models.map((model) => new Option(model.title, model.name)));
byId("model").value = (named("v_bimpm") ?? models.find((model) => model.foil) ?? models[0]).name;
byId("label").append(...labels.map((label) => new Option(label, label)));
byId("tag").append(...[...new Set(pairs.tags.flat())].sort().map((tag) => new Option(tag, tag)));
byId("legend").append(...labels.flatMap((label, k) => [make("i", { style: { background: colour(k) } }), label]));
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
for (const [id, step] of [["previous", -PAGE], ["next", PAGE]]) {
  byId(id).addEventListener("click", () => { first += step; draw(); });
}
filter();
