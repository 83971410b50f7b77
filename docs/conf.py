"""Sphinx's settings for the manual. Build it with ``sphinx-build -W docs build/manual``."""

import dskclust

project = "dskclust"
release = dskclust.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
exclude_patterns = ["navigation.rst"]
templates_path = ["_templates"]

# Headings get the anchors that a forge gives them, so one link works in both places.
myst_heading_anchors = 4

# In a docstring, `name` is a link if the reference has that name, and otherwise plain code.
default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

# These have no underscore because other packages of dskclust call them. They are not for users.
INTERNAL_MEMBERS = """
    from_record to_record from_method to_method method_record with_fit
    keeping held saved under ids_at write transform_block extended keyword_mask settings
    fingerprint only_table rows row_parts leave_room blocks release map
""".split()  # noqa: SIM905
METADATA_ROUTING = ["set_fit_request", "set_predict_request", "set_transform_request"]
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator, _MetadataRequester, _SetOutputMixin",
    "exclude-members": ", ".join(INTERNAL_MEMBERS + METADATA_ROUTING),
}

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


def hide_constructors(app, kind, name, *_):
    """Users get these objects from functions, and never construct them."""
    if name in ("dskclust.Result", "dskclust.Labels", "dskclust.io.Documents"):
        return "", None
    return None


def setup(app):
    app.connect("autodoc-process-signature", hide_constructors)
    app.connect("source-read", adapt_to_site)
