"""How Sphinx makes the site. Its sources are the Markdown pages as they lie in the repository, from the README on."""

import os
import re
import shutil
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
from sphinx.application import Sphinx

sys.path.append(str(Path(__file__).parent))
os.environ["NUMBA_DISABLE_JIT"] = "1"  # the gallery only deals each game once

project = "solitaire-rl"
release = metadata.version(project)

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/**.md", "results/*.md"]
exclude_patterns = [".*", "build", "runs"]
smartquotes = False  # they would make a dash of --deals
myst_heading_anchors = 4  # as GitHub makes them, so one link serves both

default_role = "code"  # for `name` in a docstring
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
napoleon_use_ivar = True
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True
maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]


def add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    """The README's table of pages is the site's navigation. A page that it lacks fails the build."""
    if page == root_doc:
        table = source[0].partition("\n## Manual\n")[2]
        for part, links in re.findall(r"^\| (\w+) \| (\[.*) \|$", table, re.MULTILINE):
            pages = "\n".join(re.findall(r"\]\((.*?)\)", links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {part}\n\n{pages}\n```\n"


def write_gallery(app: Sphinx) -> None:
    import gallery

    if Path(app.srcdir, "docs/gallery.md").exists():
        with np.errstate(over="ignore"):  # hashes overflow by design
            gallery.write_pages(Path(app.srcdir, "docs"))


def add_contact_sheet(app: Sphinx, page: str, source: list[str]) -> None:
    import gallery

    if page == "docs/gallery":
        source[0] += f"\n{gallery.contact_sheet()}"


def keep_intervals_whole(app: Sphinx, page: str, source: list[str]) -> None:
    """A browser would break "(29.2–31.0)" at its dash."""
    source[0] = re.sub(r"(?<=\d)–(?=\d)", "–\N{WORD JOINER}", source[0])


def add_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_gallery)
    app.connect("source-read", add_contents)
    app.connect("source-read", add_contact_sheet)
    app.connect("source-read", keep_intervals_whole)
    app.connect("build-finished", add_index)
