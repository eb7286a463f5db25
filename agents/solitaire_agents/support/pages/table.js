// Draws a card table into an <svg>. The tables arrive laid out, from playing/drawing.py. It knows nothing of replays.
const NARROW = 50; // pixels across a card
const LEAST_SCALE = 0.8; // a layout that would shrink further gives way to the narrower one
const FLIGHT = { duration: 250, easing: "ease-out" }; // milliseconds

function draw(parent, tag, attributes = {}, text = "") {
  const shape = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

function fittingLayout(layouts, width) {
  return layouts.find((layout) => LEAST_SCALE * layout.size[0] <= width) ?? layouts.at(-1);
}

function pilesOf(layout, index) {
  return layout.tables[index].map((pile) => {
    const [label, labelAt, slot, cards, mark, awaitedRank] = layout.piles[pile];
    const listed = cards.map(([face, x, y, paper]) => ({ face, x, y, paper }));
    return { label, labelAt, slot, mark, awaitedRank, cards: listed };
  });
}

function drawOutline(parent, [width, height], kind, x, y) {
  return draw(parent, "rect", { class: kind, x, y, width, height, rx: 6 });
}

// On narrow cards, a ten or the stock's label is squeezed into its room.
function squeezed([width], isLong, margin) {
  return isLong && width < NARROW ? { textLength: width - margin, lengthAdjust: "spacingAndGlyphs" } : {};
}

function drawCard(svg, size, { face, x, y, paper }) {
  const group = draw(svg, "g");
  drawOutline(group, size, paper, x, y);
  if (face) {
    const colour = /[♥♦]/.test(face) ? "red" : "";
    draw(group, "text", { class: `index ${colour}`, x: x + 3, y: y + 17, ...squeezed(size, face.length > 2, 7) }, face);
    draw(group, "text", { class: `pip ${colour}`, x: x + size[0] / 2, y: y + 66 }, face.slice(-1));
  }
  return group;
}

// Draws one table of a layout. Given the table of one move earlier, it shows that move being made.
// Returns its piles, each with the `outline` of its slot, and each card with the `group` that draws it.
function drawTable(svg, layout, index, earlier = null) {
  const piles = pilesOf(layout, index);
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${layout.size.join(" ")}`);
  svg.setAttribute("width", layout.size[0]);
  for (const pile of piles) {
    const { label, labelAt: [x, y], slot, awaitedRank, cards } = pile;
    if (label) draw(svg, "text", { class: "label", x, y, ...squeezed(layout.card, label.length > 4, -12) }, label);
    if (slot) pile.outline = drawOutline(svg, layout.card, "slot", ...slot);
    if (awaitedRank) draw(svg, "text", { class: "awaited", x, y: slot[1] + 49 }, awaitedRank);
    for (const card of cards) card.group = drawCard(svg, layout.card, card);
  }
  if (earlier !== null && !matchMedia("(prefers-reduced-motion)").matches) {
    animateMove(svg, layout.card, pilesOf(layout, earlier), piles);
  }
  for (const { mark } of piles) if (mark) drawOutline(svg, layout.card, "mark", ...mark);
  return piles;
}

// The face-up cards of some piles that do not lie at the same spot in the others.
function cardsOnlyIn(piles, others) {
  const isSame = (card, other) => card.face === other.face && card.x === other.x && card.y === other.y;
  return piles.flatMap(({ cards }, pile) =>
    cards.filter((card) => card.face && !others[pile].cards.some((other) => isSame(card, other))),
  );
}

// A card that lies elsewhere now slides there, and one that no longer shows fades away.
function animateMove(svg, size, before, after) {
  const arrivals = cardsOnlyIn(after, before);
  for (const card of cardsOnlyIn(before, after)) {
    const arrival = arrivals.find((other) => other.face === card.face && !other.origin);
    if (arrival) {
      arrival.origin = card;
    } else {
      const leaving = drawCard(svg, size, card);
      leaving.animate({ opacity: [1, 0] }, FLIGHT).onfinish = () => leaving.remove();
    }
  }
  for (const { group, origin, x, y } of arrivals.filter((card) => card.origin)) {
    svg.append(group); // above the cards that it passes
    group.animate({ transform: [`translate(${origin.x - x}px, ${origin.y - y}px)`, "none"] }, FLIGHT);
  }
}
