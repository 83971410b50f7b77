"""Sphinx's settings for the manual. Build it with ``sphinx-build -W docs build/manual``."""

import dskclust

project = "dskclust"
release = dskclust.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
exclude_patterns = ["navigation.rst"]
templates_path = ["_templates"]

# Headings get the anchors that a forge gives them, so one link works in both places.
myst_heading_anchors = 4

# In a docstring, `name` is a link if the reference has that name, and otherwise plain code.
default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

# This theme uses the reader's own fonts, and loads nothing from other hosts.
html_theme = "furo"
html_title = f"dskclust {release}"
html_copy_source = False
html_show_copyright = False


def adapt_to_site(app, page, source):
    """Add what the site needs and a forge would show as clutter, or could not follow."""
    source[0] = source[0].replace("../CHANGELOG.md", "changelog.md")
    if page == "index":
        source[0] += "\n```{eval-rst}\n.. include:: navigation.rst\n```\n"


def setup(app):
    app.connect("source-read", adapt_to_site)
