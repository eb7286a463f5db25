"""Fitting a shape into a narrow screen. Parts that stand side by side, such as two pyramids, go below each other."""

from solitaire_envs.render.scene import Spot


def width_of(spots: list[Spot]) -> float:
    """In cards, for places that are listed from the left."""
    return spots[-1].column - spots[0].column + 1


def folded_shape(shape: list[Spot], columns: float) -> list[list[Spot]]:
    """A shape's places, which are listed from the left, on as few lines of this width as keep its parts whole."""
    if shape[-1].column + 1 <= columns:
        return [shape]
    lines: list[list[Spot]] = []
    for part in _parts(shape):
        if lines and width_of(lines[-1] + part) <= columns:
            lines[-1] += part
        else:
            lines.append(part)
    return list(map(_in_the_corner, lines))


def _parts(shape: list[Spot]) -> list[list[Spot]]:
    """No card of one part lies above or below a card of another."""
    parts: list[list[Spot]] = []
    for spot in shape:
        if not parts or spot.column >= parts[-1][-1].column + 1:
            parts.append([])
        parts[-1].append(spot)
    return parts


def _in_the_corner(line: list[Spot]) -> list[Spot]:
    left = line[0].column
    top = min(spot.tier for spot in line)
    return [spot._replace(column=spot.column - left, tier=spot.tier - top) for spot in line]
