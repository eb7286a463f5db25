// Steps through each replay on the page. The frames arrive in words, and table.js draws their tables.
const KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last" };
const PACE = 600; // milliseconds a move
const LONGEST_TEXTS = 30; // one of them is the tallest
const players = new Map();
let active = null; // the replay that the keys drive

function drawChances(svg, frames, current, { losingMove, measure }) {
  const chances = frames.map((frame) => frame.choices.find((choice) => choice.played)?.score ?? null);
  const top = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1].find((bound) => bound >= Math.max(...chances)) ?? 1;
  const last = frames.length - 1;
  const x = (move) => `${(100 * move) / last}%`;
  const y = (chance) => `${100 - (100 * chance) / top}%`;
  svg.replaceChildren();
  for (const level of [0, top / 2, top]) {
    draw(svg, "line", { class: "grid", x1: 0, x2: "100%", y1: y(level), y2: y(level) });
    draw(svg, "text", { class: "up", x: -6, y: y(level) }, formatScore(level, measure, top < 0.02 || top === 0.05 ? 1 : 0));
  }
  for (const move of [0, last]) draw(svg, "text", { class: "across", x: x(move), y: "100%", dy: 16 }, move);
  const points = chances.flatMap((chance, move) => (chance === null ? [] : [[x(move), y(chance)]]));
  points.slice(1).forEach(([x2, y2], i) => draw(svg, "line", { class: "curve", x1: points[i][0], y1: points[i][1], x2, y2 }));
  const upright = (kind, move) => draw(svg, "line", { class: kind, x1: x(move), x2: x(move), y1: 0, y2: "100%" });
  if (losingMove) {
    upright("blunder", losingMove - 1);
    draw(svg, "text", { class: "across warning", x: x(losingMove - 1), y: -5 }, "losing move");
  }
  if (current !== null) upright("now", current);
}

function startPlayer(section) {
  const part = (selector) => section.querySelector(selector);
  const replay = JSON.parse(part("script").textContent);
  const [played, winning] = replay.lines;
  const slider = part("input");
  let line = played;
  let current = 0;
  let drawn = null; // the index of the table on show
  let timer = null;
  const last = (of = line) => of.fork + of.frames.length - 1;
  const isOnWinningLine = (of, step) => of === winning && step >= winning.fork; // until the fork, the lines are one
  const frameAt = (of, step) => (isOnWinningLine(of, step) ? winning.frames[step - winning.fork] : played.frames[step]);
  const movesUntilLoss = (of, step) => (of === played && replay.losingMove ? replay.losingMove - step : null);

  function status(of, step) {
    const { made } = frameAt(of, step);
    const untilLoss = movesUntilLoss(of, step);
    return [
      `Move ${step} of ${last(of)}${of === winning ? ", on the winning line" : ""}${made && `: ${made}`}.`,
      untilLoss === 1 ? "The next move loses the game." : untilLoss === 0 ? "This move lost the game." : "",
      step === last(of) ? of.ending : "",
    ].filter(Boolean).join(" ");
  }

  // The longest texts lie unseen beneath the one on show, so that the table below never moves.
  const statuses = replay.lines.flatMap((of) => Array.from({ length: last(of) + 1 }, (_, step) => status(of, step)));
  for (const textContent of statuses.sort((a, b) => b.length - a.length).slice(0, LONGEST_TEXTS)) {
    append(part(".status"), "span", { textContent });
  }

  function show(step = current) {
    const isNext = step === current + 1 && step <= last();
    slider.max = last();
    current = slider.value = Math.max(0, Math.min(last(), step));
    const onLine = isOnWinningLine(line, current);
    const index = onLine ? played.frames.length + current - winning.fork : current;
    const { choices, marks } = frameAt(line, current);
    const untilLoss = movesUntilLoss(line, current);
    drawTable(part(".table"), fittingLayout(replay.layouts, section.clientWidth), index, isNext ? drawn : null);
    drawn = index;
    const verb = onLine ? "keeps the win" : untilLoss === 1 ? "played, and loses" : "played";
    listChoices(part(".choices"), choices, [verb, ...marks].join("; "), replay.measure);
    const isScored = choices.some((choice) => choice.score !== null);
    part("h4").textContent = current === last() ? "" : isScored ? HEADINGS[replay.measure] : "Next move";
    if (part(".chances")) drawChances(part(".plot"), played.frames, onLine ? null : current, replay);
    section.classList.toggle("losing", untilLoss === 0 || untilLoss === 1);
    part("output").textContent = status(line, current);
    part(".board").style.minHeight = `${part(".board").offsetHeight}px`; // a page that shrank would scroll by itself
    if (current === last()) setPlaying(false);
  }

  function follow(wanted, step) {
    line = wanted;
    current = step; // a jump, and no move
    part("[data-go=line]").setAttribute("aria-pressed", line === winning);
    show();
  }

  function setPlaying(wanted) {
    clearInterval(timer);
    timer = wanted ? setInterval(() => show(current + 1), PACE) : null;
    part("[data-go=play]").setAttribute("aria-pressed", wanted);
  }

  const commands = {
    first: () => show(0),
    back: () => show(current - 1),
    next: () => show(current + 1),
    last: () => show(last()),
    blunder: () => follow(played, replay.losingMove - 1),
    line: () => follow(line === played ? winning : played, winning.fork),
    play: (wasPlaying) => {
      show(current === last() ? 0 : current);
      setPlaying(!wasPlaying);
    },
  };
  function go(command) {
    const wasPlaying = timer !== null;
    setPlaying(false);
    commands[command](wasPlaying);
  }
  for (const button of section.querySelectorAll("button")) button.onclick = () => go(button.dataset.go);
  slider.oninput = () => show(Number(slider.value));
  for (const event of ["focusin", "pointerdown"]) section.addEventListener(event, () => activate(section));
  addEventListener("resize", () => {
    part(".board").style.minHeight = "";
    show();
  });
  show(0);
  return go;
}

function activate(section) {
  active?.classList.remove("active");
  active = section;
  active?.classList.add("active");
}

// A replay starts when it first shows. The keys go to the one that was opened or touched last.
function refresh(opened) {
  const showing = [...document.querySelectorAll(".replay")].filter((section) => !section.closest("details:not([open])"));
  for (const section of showing) if (!players.has(section)) players.set(section, startPlayer(section));
  activate(showing.find((section) => opened?.contains(section)) ?? (showing.includes(active) ? active : showing[0]));
}

// A replay takes keys only while it is in sight. Home and End scroll a report, unless the reader is at that replay.
function takesKey(section, key) {
  const captioned = section.parentNode;
  const { top, bottom } = captioned.getBoundingClientRect();
  const hasFocus = captioned.contains(document.activeElement);
  return key in KEYS && bottom > 0 && top < innerHeight && (hasFocus || key.startsWith("Arrow"));
}

addEventListener("keydown", (event) => {
  if (!active || !takesKey(active, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  players.get(active)(KEYS[event.key]);
});
addEventListener("toggle", (event) => refresh(event.target), true);
refresh();

// A link to a game opens its section.
function openSection(hash) {
  document.getElementById(hash.slice(1))?.closest("details")?.setAttribute("open", "");
}
for (const link of document.links) link.addEventListener("click", () => openSection(link.hash));
openSection(location.hash);
