// Free play: choosing a game and a deal, going back and forth, and asking the agent and the solver.
const AGENT_PACE = 400; // milliseconds a move
const FIRST_USE = "The first time, it compiles, which can take a minute";
let isFinishing = false;

function openGame(game) {
  return change("open", { game }, { waitingFor: "Compiling this game, which can take a minute the first time" });
}

function goTo(to) {
  return change("go", { to }, { animated: to === table.moves + 1 });
}

// An answer about a table that has changed in the meantime is of no use.
async function askAboutTable(command, waitingFor) {
  const asked = table;
  const answer = await ask(command, { agent: part("agent").value }, `${waitingFor}. ${FIRST_USE}`);
  return table === asked ? answer : null;
}

async function showHint() {
  const answer = await askAboutTable("hint", "The agent is thinking");
  if (!answer) return;
  say(answer.message);
  hand.outline("hinted", answer.places);
  document.querySelector("h4").textContent = answer.choices.length ? HEADINGS[answer.measure] : "";
  listChoices(document.querySelector(".choices"), answer.choices, "its choice", answer.measure);
}

async function showVerdict() {
  const answer = await askAboutTable("solve", "Solving, with a look at any hidden cards");
  if (answer) say(answer.message);
}

function setFinishing(wanted) {
  isFinishing = wanted;
  part("finish").setAttribute("aria-pressed", wanted);
}

async function letTheAgentFinish() {
  setFinishing(!isFinishing);
  const lined = isFinishing && (await askAboutTable("finish", "The agent is playing"));
  if (lined) showAnswer(lined, false);
  let shown = lined?.table;
  while (isFinishing && shown === table && table.undone && !table.ending) {
    const { moves } = table;
    shown = (await goTo(moves + 1))?.table;
    if (table.moves === moves) break;
    await new Promise((resolve) => setTimeout(resolve, AGENT_PACE));
  }
  if (isFinishing && shown === table && !table.ending) say("The agent sees no way forward, and gives up here.");
  setFinishing(false);
}

async function showReview() {
  const answer = await askAboutTable("review", "The agent is playing this deal, and the solver looks back on yours");
  if (!answer) return;
  say(table.ending);
  part("hindsight").textContent = answer.hindsight;
  part("fared").textContent = answer.agent;
  part("blunder").hidden = !answer.losingMove;
  part("blunder").onclick = () => goTo(answer.losingMove - 1);
}

function linkReplays() {
  const { game } = context;
  part("own-replay").href = `replay?${new URLSearchParams({ game })}`;
  part("agent-replay").href = `replay?${new URLSearchParams({ game, agent: part("agent").value })}`;
}

listeners.push((answer) => {
  if (answer.agents) {
    part("game").value = context.game = answer.game;
    history.replaceState(null, "", `?game=${answer.game}`);
    part("agent").replaceChildren(...answer.agents.map((agent) => new Option(agent)));
  }
  const isOver = Boolean(table.ending);
  part("deal").value = answer.deal;
  part("undo").disabled = part("restart").disabled = !table.moves && !isOver;
  part("redo").disabled = !table.undone;
  for (const id of ["hint", "solve", "finish"]) part(id).disabled = isOver;
  document.querySelector("h4").textContent = "";
  document.querySelector(".choices").replaceChildren();
  part("after").hidden = !isOver;
  part("review").textContent = table.won ? "How did the agent do?" : "How did the agent do, and where did I go wrong?";
  part("hindsight").textContent = part("fared").textContent = "";
  part("blunder").hidden = true;
  linkReplays();
});

part("game").onchange = () => openGame(part("game").value);
onSubmit("picker", () => change("new", { deal: part("deal").value }));
part("random").onclick = () => change("new", {});
part("undo").onclick = () => goTo(Math.max(table.moves - (table.resigned ? 0 : 1), 0));
part("redo").onclick = () => goTo(table.moves + 1);
part("restart").onclick = () => goTo(0);
part("resign").onclick = () => change("resign", {});
part("hint").onclick = showHint;
part("solve").onclick = showVerdict;
part("review").onclick = showReview;
part("agent").onchange = linkReplays;
part("finish").onclick = letTheAgentFinish;
Object.assign(shortcuts, { u: () => part("undo").click(), r: () => part("redo").click(), h: () => part("hint").click() });
openGame(new URLSearchParams(location.search).get("game")).then((answer) => answer ?? openGame(null));
