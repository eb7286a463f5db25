"""Finding the move in a reply, such as a language model's. Prose is never searched, since it names rejected moves."""

import html
import re
import string
import unicodedata
from contextlib import suppress

from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec
from pylatexenc.latexwalker import LatexWalker
from pylatexenc.macrospec import LatexContextDb

from solitaire_envs.core.cards import KING
from solitaire_envs.core.errors import InputError
from solitaire_envs.core.game import Game

RESIGN = "resign"
"""The answer with which a text player gives up, in every game."""

_LONGEST_ANSWER = 160  # characters; a move with all its markup is far shorter
_LONGEST_LINE = 20_000  # characters of a box that holds a line of moves
_THINKING_TAG = re.compile(r"[<\[◁](?P<closes>/?)(?:think|thinking|thought|reasoning)[>\]▷]", re.IGNORECASE)
_BOX = re.compile(r"\\boxed ?(?=\{)", re.IGNORECASE)
_MARKUP = re.compile(r"</?[a-z]+>|<\|\w+\|>|</s>|[_*`$\"'“”‘’]", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:(?:my|the|final|best|next|chosen|selected|i) )*"
    r"(?:move|answer|action|play|choose|choice|decision|reply|response|output)(?: is)? ?:"
)
_ARROW = re.compile(r" ?(?:[-=–—]{0,2}>|[→⟶⇒⟹↦➔➜➡]|(?<= )to(?= )) ?")
_SPACED_SIGN = re.compile(r" ?([+:]) ?")
_NUMBER = re.compile(r"(?:option|row|number)? ?#?0*([0-9]{1,6})")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_MACRO = re.compile(r"\\([a-zA-Z]+|.)|[{}~]", re.DOTALL)
_BETWEEN_MOVES = re.compile(r"[,; ]+")
_HUGE_ENTITY = re.compile(r"&#[0-9]{9}")  # `html.unescape` raises on thousands of digits
_MOVE_SHAPE = re.compile(
    r"(?P<source>[a-z]{1,2}\d{0,6})(?P<count>:\d{1,6})?(?P<sign>[>+])(?P<target>[a-z]{1,2}\d{0,6})"
)

_MACROS = {
    ">": "gt textgreater to rightarrow longrightarrow Rightarrow Longrightarrow textrightarrow mapsto implies",
    ":": "colon",
    " ": "quad qquad , ; : \\",
    "": "text texttt textbf textit textrm textsf textnormal emph mathrm mathtt mathbf mathit mathsf mathbb mathcal "
    "operatorname boldsymbol bm mbox fbox boxed displaystyle large Large bf tt rm ! _ { }",
}
_MACRO_TEXTS = {name: text for text, names in _MACROS.items() for name in names.split()} | {" ": " "}


def _latex_reader() -> LatexNodes2Text:
    """It knows only arrows, spaces and fonts. Any other macro, such as `\\cancel`, spoils the move."""
    context = LatexContextDb()
    context.add_context_category("moves", macros=[MacroTextSpec(*pair) for pair in _MACRO_TEXTS.items()])
    context.set_unknown_macro_spec(MacroTextSpec("", "?"))
    return LatexNodes2Text(context, strict_latex_spaces=True)


_LATEX = _latex_reader()


class ReplyReader:
    """Reads the moves of one game."""

    def __init__(self, game: Game) -> None:
        self._game = game
        places = [
            place.lower() for zone in game.zones if zone.kind in ("cells", "foundations") for place in zone.places
        ]
        self._cells_and_foundations = {*places, *(place.rstrip(string.digits) for place in places)}

    def read(self, reply: str) -> str:
        """The name of the move that the reply ends in, which may be illegal; or RESIGN.

        Raises InputError, with the reason, if the reply gives no move of this game.
        """
        move, is_boxed = _final_answer(reply)
        if move == RESIGN:
            return RESIGN
        if (action := self._action_of(move)) is not None:
            return self._game.action_name(action)
        if _MOVE_SHAPE.fullmatch(move):
            raise InputError(f"{self._game.title} has no move {move}.")
        raise _no_answer("move", is_boxed)

    def read_line(self, reply: str) -> list[int]:
        """The actions in the reply's last box, which commas or spaces part. They may be illegal.

        Raises InputError unless the box holds moves of this game and nothing else.
        """
        box = _whole_last_box(without_thinking(reply))
        # A LaTeX parser would be too slow for a long line, and there is no more to undo than this.
        plain = _MACRO.sub(lambda macro: _MACRO_TEXTS.get(macro[1], "?") if macro[1] else " " * (macro[0] == "~"), box)
        moves = [move for move in _BETWEEN_MOVES.split(_bare_move(plain)) if move]
        actions = {}
        for move in dict.fromkeys(moves):
            if (action := self._action_of(move)) is None:
                raise InputError(f"{self._game.title} has no move {move[:_LONGEST_ANSWER]}.")
            actions[move] = action
        return [actions[move] for move in moves]

    def _action_of(self, move: str) -> int | None:
        for spelling in self._spellings(move):
            with suppress(InputError):
                return self._game.parse_action(spelling)
        return None

    def _spellings(self, move: str) -> list[str]:
        """A pair may come in either order, "f" or "c" as any of its places, and a whole run with its count."""
        parts = _MOVE_SHAPE.fullmatch(move)
        if not parts:
            return [] if " " in move else [move]
        source, count, sign, target = parts.groups("")
        if sign == "+":
            return [move, f"{target}+{source}"]
        spellings = [move]
        if target in self._cells_and_foundations:
            spellings.append(f"{source}{count}>{target[0]}")
            if count == f":{KING}" and (self._game.description or {}).get("foundations") == "runs":
                spellings.append(f"{source}>{target[0]}")
        return spellings


def read_number(reply: str) -> str:
    """The digits of the number that the reply ends in; or RESIGN. Raises InputError if it gives neither."""
    answer, is_boxed = _final_answer(reply)
    if answer == RESIGN:
        return RESIGN
    if number := _NUMBER.fullmatch(answer):
        return number[1]
    raise _no_answer("number", is_boxed)


def _final_answer(reply: str) -> tuple[str, bool]:
    """What its last box holds, or else its last line; and whether that was a box."""
    answer = without_thinking(reply)
    box = _last_box(answer)
    return _bare_move(_last_line(answer) if box is None else box), box is not None


def _no_answer(what: str, is_boxed: bool) -> InputError:
    if is_boxed:
        return InputError(f"The reply names no move: its last \\boxed{{}} must hold one {what} and nothing else.")
    return InputError(f"The reply names no move: it has no \\boxed{{}}, and its last line is not a {what} alone.")


def without_thinking(reply: str) -> str:
    """What lies outside the thinking. A chat template may have put the opening tag into the prompt."""
    kept: list[str] = []
    start = 0
    is_thinking = False
    for tag in _THINKING_TAG.finditer(reply):
        if not is_thinking and tag["closes"]:
            kept.clear()
        elif not is_thinking:
            kept.append(reply[start : tag.start()])
        is_thinking = not tag["closes"]
        start = tag.end()
    if is_thinking:
        raise InputError("The reply names no move: it ends inside its thinking.")
    return "\n".join([*kept, reply[start:]])


def _start_of_last_box(answer: str) -> int | None:
    return max((box.end() for box in _BOX.finditer(answer)), default=None)


def _whole_last_box(answer: str) -> str:
    if (start := _start_of_last_box(answer)) is not None:
        depth = 0
        for brace in _BRACE.finditer(answer, start, start + _LONGEST_LINE):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                return answer[start : brace.end()]
    raise InputError("The reply names no move: it has no whole \\boxed{} at its end.")


def _last_box(answer: str) -> str | None:
    start = _start_of_last_box(answer)
    if start is None:
        return None
    return _from_latex(" ".join(answer[start:].split())[:_LONGEST_ANSWER], nodes=1)


def _last_line(answer: str) -> str:
    """Lines of nothing but markup, such as the end of a code block, do not count."""
    for line in reversed(answer.splitlines()):
        line = " ".join(_unescaped(_MARKUP.sub("", line)).split())
        if line.strip("\\[]()-=# "):
            return _from_latex(line.lstrip("#>-• ")) if len(line) <= _LONGEST_ANSWER else ""
    return ""


def _unescaped(text: str) -> str:
    return html.unescape(_HUGE_ENTITY.sub("?", text))


def _from_latex(text: str, nodes: int | None = None) -> str:
    """With no macros known to the parser, an argument is a group like any other, and its text is kept."""
    parsed, _, _ = LatexWalker(text, LatexContextDb()).get_latex_nodes(read_max_nodes=nodes)
    return str(_LATEX.nodelist_to_text(parsed[:nodes]))


def _bare_move(text: str) -> str:
    """In lower case, without markup or label, and with the signs as the notation writes them."""
    plain = _MARKUP.sub("", unicodedata.normalize("NFKC", _unescaped(text)))
    plain = " ".join(plain.lower().split())
    if label := _LABEL.match(plain):
        plain = plain[label.end() :]
    return _SPACED_SIGN.sub(r"\1", _ARROW.sub(">", plain.strip(" .!()[]\ufe0f")))
