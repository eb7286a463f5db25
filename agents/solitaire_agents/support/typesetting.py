"""Tables for a paper: Markdown and LaTeX. Names stay text in both."""

import re
from collections.abc import Callable
from pathlib import Path

from pylatexenc import latexencode

from solitaire_agents.support.tables import Rows, Summary, escaped, laid_out, split_to_fit
from solitaire_envs.core.errors import InputError

# An underscore between letters or digits means nothing in Markdown, so `aces_up` stays as it is.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|#~&$]|(?<![^\W_])_|_(?![^\W_])")

# What LaTeX can set with no package: Latin, Greek, and common signs. Anything else is written as its code point.
_SETTABLE = re.compile(r"(?![«»¸ÐÞðþĄąĐđĘęĮįŉŊŋŲų])[ -~\xa0-žΑ-ΡΣ-ώ–—‘’“”†‡•…⁰⁴-₎€™←-↔∂∆∇∈∑−√∞≈≠≤≥]")
_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[
        latexencode.UnicodeToLatexConversionRule(
            latexencode.RULE_DICT,
            # A row must not start with `[` or `*`, which `\\` would swallow. The others would set other glyphs.
            {ord("["): "{[}", ord("*"): "{*}", ord("|"): r"\textbar", ord("`"): "{`}"},
        ),
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_REGEX, [(re.compile("-(?=-)"), "-{}")]),
        "defaults",
    ]
)

# Widths in points, for a 10-point `article` with the tables in \footnotesize.
_TEXT_WIDTH = 345
_COLUMN_GAP = 8
_COLUMN_WIDTHS = range(110, 45, -1)  # a text that is wider than its column is set on several lines
_GLYPHS = ((" \xa0.,:;()[]-", 3.4), ("0123456789abcdefgijklopqrstvxyz/_–?", 4.5), ("hnu", 4.8), ("%+−mw±=<>•†‡", 7.1))
_WIDEST_GLYPH = 8.8
_FIGURE = re.compile(r"(?P<value>\S*\d) (?P<interval>\([^a-z]*\))")


def as_markdown(summary: Summary) -> str:
    heading, tables, notes, warnings, legend, _ = escaped(summary, lambda text: _MARKDOWN_SIGNS.sub(r"\\\g<0>", text))
    parts = [
        *map(_paragraph, heading),
        *(f"> {warning}" for warning in warnings),
        *(laid_out(rows, "pipe") for rows in tables),
        *map(_paragraph, [*notes, *legend]),
    ]
    return "\n\n".join(parts) + "\n"


def _paragraph(text: str) -> str:
    """A note may start with a name, which must not start a list."""
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", text.strip())


def as_latex(summary: Summary) -> str:
    """The summary's table for a paper as one `tabular`. The words around it are comments."""
    heading, _, notes, warnings, legend, paper = escaped(summary)
    assert paper is not None
    above = "\n".join(f"% {line}" for line in ["Needs the package booktabs.", *heading, *warnings])
    below = "\n".join(f"% {line}" for line in dict.fromkeys([*paper.key, *notes, *legend]))
    rows = [list(map(_settable, row)) for row in paper.rows]
    parts = split_to_fit(rows, lambda part: _fits(part, min(_COLUMN_WIDTHS)))
    tabulars = "\n\n\\medskip\n".join(_tabular(part, paper.totals) for part in parts)
    return "\n\n".join([above, tabulars, below]) + "\n"


def _settable(text: str) -> str:
    return "".join(each if _SETTABLE.fullmatch(each) else f"[U+{ord(each):04X}]" for each in text)


def _fits(rows: Rows, widest: int) -> bool:
    widths = (min(max(map(_width, column)), widest) for column in zip(*rows, strict=True))
    return sum(width + _COLUMN_GAP for width in widths) <= _TEXT_WIDTH


def _tabular(rows: Rows, totals: int) -> str:
    widest = next(width for width in _COLUMN_WIDTHS if _fits(rows, width))
    cells = [[_cell(text, place, widest) for place, text in enumerate(row)] for row in rows]
    header, *body = (" & ".join(row) + r" \\" for row in cells)
    if totals:
        body.insert(-totals, r"\midrule")
    lines = [
        rf"\noindent{{\footnotesize\setlength{{\tabcolsep}}{{{_COLUMN_GAP // 2}pt}}%",
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join(lines)


def _cell(text: str, place: int, widest: int) -> str:
    if _width(text) <= widest:
        return _ENCODER.unicode_to_latex(text)
    alignment = r"\raggedleft" if place else r"\raggedright"
    if (figure := _FIGURE.fullmatch(text)) and _width(figure["value"]) <= widest:  # the interval goes below
        lines = r"\\".join(_breakable(part, widest) for part in figure.groups())
    else:
        lines = _breakable(text, widest)
    return rf"\parbox[t]{{{widest}pt}}{{{alignment} {lines}\strut}}"


def _breakable(text: str, widest: int) -> str:
    """Lines break between words, and in a word that is too wide after its punctuation, or else anywhere."""
    pieces = [text]
    for boundary in "(?= )", r"(?<=[/_,=+–])", "":
        pieces = [part for each in pieces for part in (re.split(boundary, each) if _width(each) > widest else [each])]
    return r"\allowbreak{}".join(map(_ENCODER.unicode_to_latex, filter(None, pieces)))


def _width(text: str) -> float:
    """An upper bound, in points."""
    return sum(map(_glyph_width, text))


def _glyph_width(character: str) -> float:
    return next((width for glyphs, width in _GLYPHS if character in glyphs), _WIDEST_GLYPH)


def typesetter_for(path: Path) -> Callable[[Summary], str]:
    match path.suffix.lower():
        case ".md" | ".markdown":
            return as_markdown
        case ".tex":
            return as_latex
    raise InputError(f"Cannot write a table to {path}: end the name in .md for Markdown, or in .tex for LaTeX.")
