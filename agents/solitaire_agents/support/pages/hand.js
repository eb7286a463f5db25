// A hand on the table: it picks up cards and puts them down, by taps, by dragging or by keys. It knows no rule.
const DRAG_FROM = 6; // pixels that a pointer moves before a tap becomes a drag
// Cards grow as far as lets a table of the usual height fit the window. Its own height changes from move to move.
const LARGEST_SCALE = 1.5;
const USUAL_HEIGHT = 480;
const ABOVE_THE_TABLE = 220;

class Hand {
  // `play(source, count, target, wasDragged)` is asked for each move. Without a target, the cards find their own place.
  constructor(svg, play) {
    this.svg = svg;
    this.play = play;
    this.places = [];
    this.held = this.drag = this.cursor = null;
    svg.onpointerdown = (event) => this.press(event);
    svg.onpointermove = (event) => this.carry(event);
    svg.onpointerup = () => this.release();
    svg.onpointercancel = () => this.putBack();
    svg.onkeydown = (event) => this.key(event);
    // A finger on a card drags it, and one on the felt scrolls.
    svg.addEventListener("touchstart", (event) => this.drag?.pick.canLift && event.preventDefault(), { passive: false });
  }

  // Draws the server's view of a table, and finds what can be picked in it.
  show(view, isNextMove = false) {
    const hadFocus = this.svg.contains(document.activeElement);
    this.view = view;
    this.layout = fittingLayout(view.layouts, document.body.clientWidth);
    const scale = Math.max(1, Math.min(LARGEST_SCALE, (innerHeight - ABOVE_THE_TABLE) / USUAL_HEIGHT));
    this.svg.style.width = `${scale * this.layout.size[0]}px`;
    const piles = drawTable(this.svg, this.layout, 2, isNextMove ? 1 : null);
    this.places = view.places.map((place, index) => ({ ...place, ...piles[index] }));
    this.held = this.drag = null;
    for (const place of this.places) {
      place.picks = this.picksOf(place);
      for (const { element, count } of place.picks) {
        const face = place.cards.at(-count)?.face ?? "empty";
        element.setAttribute("role", "button");
        element.setAttribute("tabindex", -1);
        element.setAttribute("aria-label", `${place.name}: ${face || "face down"}`);
        Object.assign(element.dataset, { place: place.name, count });
      }
    }
    if (hadFocus) this.focus(this.cursor, 1);
  }

  // Each card that can be lifted, the top one first; or else the top card or the empty slot, to put cards on.
  picksOf(place) {
    const top = place.cards.at(-1);
    if (place.reach) {
      const lifted = place.cards.slice(-place.reach).reverse();
      return lifted.map(({ group }, above) => ({ place, count: above + 1, element: group, canLift: true }));
    }
    const element = place.kind === "shape" ? null : (top?.group ?? place.outline);
    return element ? [{ place, count: 1, element, canLift: false }] : [];
  }

  // A card that cannot be lifted stands for its place.
  pickAt(element) {
    const isPartOf = ({ outline, cards }) => outline === element || cards.some(({ group }) => group.contains(element));
    const place = this.places.find(isPartOf);
    return place && (place.picks.find((pick) => pick.element.contains(element)) ?? { place, count: 1, canLift: false });
  }

  groupsOf({ place, count }) {
    return place.cards.slice(-count).map(({ group }) => group);
  }

  targetsOf({ place, count }) {
    return this.view.targets[`${place.name}:${count}`] ?? [];
  }

  outline(kind, names) {
    for (const element of this.svg.querySelectorAll(`.${kind}`)) element.classList.remove(kind);
    for (const place of this.places) if (names.includes(place.name)) place.picks[0]?.element.classList.add(kind);
  }

  hold(pick) {
    for (const group of this.svg.querySelectorAll(".held")) group.classList.remove("held");
    this.held = pick;
    for (const group of pick ? this.groupsOf(pick) : []) group.classList.add("held");
    this.outline("target", pick ? this.targetsOf(pick) : []);
  }

  tap(pick) {
    const { held } = this;
    const isStock = pick?.place.kind === "stock";
    if (!pick) this.hold(null);
    else if (isStock && !pick.canLift) this.play(pick.place.name, 1, null);
    else if (!held || (held.place === pick.place && held.count !== pick.count)) this.hold(pick.canLift ? pick : null);
    else this.play(held.place.name, held.count, held.place === pick.place ? null : pick.place.name);
  }

  press(event) {
    if (!event.isPrimary || event.button !== 0) return;
    const pick = this.pickAt(event.target);
    if (!pick) return this.hold(null);
    this.drag = { pick, x: event.clientX, y: event.clientY, shift: null };
    this.svg.setPointerCapture(event.pointerId);
  }

  carry(event) {
    const { drag } = this;
    if (!drag?.pick.canLift || !event.isPrimary) return;
    const moved = [event.clientX - drag.x, event.clientY - drag.y];
    if (!drag.shift && Math.hypot(...moved) < DRAG_FROM) return;
    const groups = this.groupsOf(drag.pick);
    if (!drag.shift) {
      this.hold(drag.pick);
      this.svg.append(...groups); // above all others
    }
    drag.shift = moved.map((pixels) => pixels / this.svg.getScreenCTM().a);
    for (const group of groups) group.setAttribute("transform", `translate(${drag.shift.join(" ")})`);
  }

  release() {
    const { drag } = this;
    this.drag = null;
    if (!drag) return;
    if (!drag.shift) return this.tap(drag.pick);
    const target = this.placeUnder(drag);
    if (target) this.play(drag.pick.place.name, drag.pick.count, target.name, true);
    else this.putBack();
  }

  putBack() {
    if (this.view) this.show(this.view);
  }

  // The place that a dragged card covers most. One that would take it comes before any other.
  placeUnder({ pick, shift }) {
    const [width, height] = this.layout.card;
    const { x, y } = pick.place.cards.at(-pick.count);
    const shared = (one, other, size) => Math.max(0, size - Math.abs(one - other));
    const area = ([left, top]) => shared(x + shift[0], left, width) * shared(y + shift[1], top, height);
    const covered = ({ slot, cards }) => Math.max(0, ...[slot, ...cards.map((card) => [card.x, card.y])].filter(Boolean).map(area));
    const touched = this.places.filter((place) => place !== pick.place && covered(place)).sort((a, b) => covered(b) - covered(a));
    const welcoming = touched.find((place) => this.targetsOf(pick).includes(place.name));
    return welcoming ?? (touched.length && covered(touched[0]) > covered(pick.place) ? touched[0] : null);
  }

  // The places at which the keys stop, as one reads them.
  stops() {
    const corner = ({ slot, cards }) => slot ?? [cards[0].x, cards[0].y];
    const stops = this.places.filter((place) => place.picks.length);
    return stops.sort((a, b) => corner(a)[1] - corner(b)[1] || corner(a)[0] - corner(b)[0]);
  }

  focus(name, count) {
    const place = this.stops().find((each) => each.name === name);
    const pick = place?.picks[Math.max(0, Math.min(count, place.picks.length) - 1)];
    this.cursor = name;
    (pick?.element ?? this.svg).focus({ preventScroll: true });
  }

  key(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const pick = this.pickAt(document.activeElement);
    const stops = this.stops();
    const beside = (step) => stops.at(pick ? (stops.indexOf(pick.place) + step) % stops.length : 0).name;
    const within = (step) => this.focus(beside(0), (pick?.count ?? 1) + step);
    const act = {
      ArrowLeft: () => this.focus(beside(-1), 1),
      ArrowRight: () => this.focus(beside(1), 1),
      ArrowUp: () => within(1),
      ArrowDown: () => within(-1),
      Enter: () => this.tap(pick),
      " ": () => this.tap(pick),
      Escape: () => this.hold(null),
    }[event.key];
    if (!act || !stops.length) return;
    event.preventDefault();
    act();
  }
}
