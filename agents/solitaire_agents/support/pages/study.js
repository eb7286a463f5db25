// A study: a name, some practice, and then each deal once.
function progressOf({ name, deals, begun, isPractice }, isInPlay) {
  const count = `${deals} ${deals === 1 ? "deal" : "deals"}`;
  if (!name) return `In this study you play ${count}, each once, with no undo and no hint. Your name, moves and times are saved.`;
  if (isInPlay) return `${name}: deal ${begun} of ${deals}.`;
  const practice = isPractice ? "This is practice, and does not count. " : "";
  if (begun === deals) return `${practice}That was the last deal. Thank you, ${name}!`;
  return `${practice}${name}, you have played ${begun} of ${count}. A deal counts from the moment you see it.`;
}

listeners.push(({ study }) => {
  const isInPlay = Boolean(table && !table.ending && !study.isPractice);
  part("progress").textContent = progressOf(study, isInPlay);
  part("joining").hidden = Boolean(study.name);
  part("between").hidden = !study.name || isInPlay;
  part("next").hidden = study.begun === study.deals;
  part("next").textContent = study.begun ? "Next deal" : "First deal";
});

onSubmit("joining", () => change("join", { name: part("name").value }));
part("next").onclick = () => change("next", {});
part("practise").onclick = () => change("practise", {});
part("resign").onclick = () => confirm("Resign this deal? It then counts as lost.") && change("resign", {});
change("open", {});
