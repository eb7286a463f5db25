"""The templates of the HTML pages. Every value is escaped, so users' text stays text."""

import re
from typing import Any

import jinja2
from markupsafe import Markup

_AFTER_A_SIGN = re.compile(r"(?<=[/\\,+=:_])(?=[^\W\d])")  # and before a letter, so that 1,000 stays whole
_ZERO_WIDTH_SPACE = "\u200b"


def _breakable(name: str) -> Markup:
    """A name such as runs/ppo,sample=true, which a browser may then break at its signs and not inside its words."""
    return Markup("<wbr>").join(_AFTER_A_SIGN.split(name))


def _breakable_text(name: str) -> str:
    """The same for an attribute, which can hold no element."""
    return _AFTER_A_SIGN.sub(_ZERO_WIDTH_SPACE, name)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"breakable": _breakable, "breakable_text": _breakable_text}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
