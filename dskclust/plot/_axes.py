"""Getting Axes from matplotlib, which is optional, and putting users' text on them."""

from typing import Any

# matplotlib's own font has none of Chinese, Japanese, Korean, Thai or the scripts of India.
_FALLBACK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans Thai",
    "Noto Sans Devanagari",
    "Noto Sans Telugu",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Leelawadee UI",
    "Nirmala UI",
)


def axes_or_new(ax: Any, size: tuple[float, float] | None = None) -> Any:
    """`ax`, or else the Axes of a new figure of `size` inches."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError('Plots need matplotlib: pip install "dskclust[plot]".') from error
    return pyplot.subplots(figsize=size, layout="constrained")[1]


def literal() -> dict[str, Any]:
    """The text properties under which a string is drawn as it is, "$" and all."""
    from matplotlib import font_manager, rcParams

    installed = set(font_manager.get_font_names())
    fonts = [*rcParams["font.family"], *(name for name in _FALLBACK_FONTS if name in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts}


def rows_of_axes(ax: Any, labels: list[str], size: tuple[float, float] | None = None) -> Any:
    """Axes with a labelled row for each of `labels`, from the top down."""
    ax = axes_or_new(ax, size or (8, 1 + 0.25 * len(labels)))
    ax.set_yticks(range(len(labels)), labels, **literal())
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax
