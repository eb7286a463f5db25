// The table in a browser: it asks the server, and shows each answer. free_play.js or study.js adds its own commands.
const PATIENCE = 300; // milliseconds before the page says what it waits for
const part = (id) => document.getElementById(id);
const felt = document.querySelector(".table");
const hand = new Hand(felt, (source, count, target, wasDragged) => move({ source, count, target }, !wasDragged));
const shortcuts = { d: () => part("dealing").querySelector("button")?.click() };
const listeners = []; // each is told of every answer that has a table
const context = {}; // what every request states
let table = null;
let changes = Promise.resolve();
let pending = 0;

function say(text, kind = "") {
  Object.assign(part("message"), { textContent: text, className: kind });
}

// The server's answer, or null once its refusal is on show.
async function ask(command, fields = {}, waitingFor = "Waiting for the server") {
  const slow = setTimeout(() => say(`${waitingFor}…`, "waiting"), PATIENCE);
  try {
    const body = JSON.stringify({ ...context, ...fields });
    const response = await fetch(`api/${command}`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    const answer = await response.json();
    if (response.ok) return answer;
    say(answer.error, "refused");
  } catch {
    say("The server does not answer. Your game is kept: try again once it runs.", "refused");
  } finally {
    clearTimeout(slow);
  }
  return null;
}

// A command that may change the table. They go one after another, so that answers cannot overtake each other.
function change(command, fields, { animated = false, waitingFor } = {}) {
  felt.setAttribute("aria-busy", Boolean(++pending));
  changes = changes.then(async () => {
    const answer = await ask(command, fields, waitingFor);
    if (answer) showAnswer(answer, animated);
    felt.setAttribute("aria-busy", Boolean(--pending));
    return answer;
  });
  return changes;
}

// A move is made on the table that was in sight, so one that comes while another is on its way is dropped.
async function move(fields, animated = true) {
  const { held } = hand;
  const answer = pending ? null : await change("move", { ...fields, moves: table.moves }, { animated });
  if (answer) return answer;
  hand.putBack();
  const hasChoice = held && fields.target === null && hand.targetsOf(held).length > 1;
  if (hasChoice) hand.hold(hand.places.find(({ name }) => name === fields.source).picks[fields.count - 1]);
  return null;
}

function showAnswer(answer, animated) {
  table = answer.table;
  if (answer.title) {
    document.title = part("top").textContent = answer.title;
    part("rules").replaceChildren();
    for (const textContent of answer.rules) append(part("rules"), "p", { textContent });
  }
  part("actions").hidden = part("typing").hidden = !table;
  say(table ? table.ending || table.made || "Drag a card, or tap it and then its place." : "");
  if (table) showTable(animated);
  for (const listener of listeners) listener(answer);
}

function showTable(animated) {
  hand.show(table, animated);
  felt.classList.toggle("won", table.won);
  part("status").textContent = `Moves: ${table.moves}. ${table.status}`;
  part("resign").disabled = Boolean(table.ending);
  const names = Object.keys(table.dealing);
  if (part("dealing").textContent !== names.join("")) {
    part("dealing").replaceChildren();
    for (const text of names) append(part("dealing"), "button", { textContent: text, onclick: () => move({ text }) });
  }
  for (const button of part("dealing").children) button.disabled = Boolean(table.ending) || !table.dealing[button.textContent];
}

function onSubmit(id, handle) {
  part(id).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

onSubmit("typing", async () => {
  if (await move({ text: part("typed").value })) part("typed").value = "";
});
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select");
  if (!isTyping && !event.altKey && !event.ctrlKey && !event.metaKey) shortcuts[event.key.toLowerCase()]?.();
});
addEventListener("resize", () => {
  if (table && fittingLayout(table.layouts, document.body.clientWidth) !== hand.layout) hand.putBack();
});
