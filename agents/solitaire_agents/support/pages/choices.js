// Lists the moves that a policy weighed, each in words and with its score.
const HEADINGS = {
  chance: "Chance of winning after each move, as the policy judged it",
  value: "The policy's value for each move. This is a score from 0 to 1, not a chance of winning",
  probability: "The policy's probability of choosing each move",
};

function append(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function formatScore(score, measure, digits = 1) {
  return measure === "value" ? score.toFixed(digits + 2) : `${(100 * score).toFixed(digits)}%`;
}

function listChoices(list, choices, tag, measure) {
  list.replaceChildren();
  for (const { name, words, score, played } of choices) {
    const item = append(list, "li", { className: played ? "chosen" : "" });
    const label = append(item, "span", { className: "words", textContent: `${words} ` });
    append(label, "code", { textContent: name });
    if (played) append(label, "em", { textContent: tag });
    if (score === null) continue;
    append(item, "meter", { value: score, ariaLabel: words });
    append(item, "span", { className: "score", textContent: formatScore(score, measure) });
  }
}
