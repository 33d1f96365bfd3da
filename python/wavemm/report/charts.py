"""The four charts. Each function gives None if the results have nothing for it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .results import Timed, grouped

WIDTH = 11  # Inches.
LETTERS_ACROSS, LETTERS_OF_A_KEY = 150, 10
MOST_PANELS = 12
MOST_ROWS = 30
MOST_WORST = 15
# Okabe and Ito's, which people with any common colour blindness tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
FASTER, SLOWER = COLOURS[0], COLOURS[5]
MARKERS = "os^vD<>PX"

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A '$' in a name is a '$'.
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e4e4e4",
    }
)


def _short(text: str, most: int = 48) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def _plain_log_ticks(axis: Axis, suffix: str = "") -> None:
    low, high = axis.get_view_interval()
    span = high / low
    steps = (1,) if span > 300 else (1, 2, 5) if span > 6 else (1, 1.2, 1.5, 2, 3, 4, 5, 6, 8)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}{suffix}"))
    axis.set_minor_formatter(NullFormatter())


def _unit(timed: Sequence[Timed]) -> tuple[str, float]:
    """Its name, and the GFLOPS in it."""
    return ("TFLOPS", 1000) if max(it.gflops for it in timed) > 5000 else ("GFLOPS", 1)


@dataclass(frozen=True)
class _Scatter:
    """A panel for each type, with a colour for each driver and a shape for each layout."""

    x_title: str
    x_of: Callable[[Timed], float]
    decorate: Callable[[Axes, list[Timed], float], None] | None = None

    def draw(self, timed: Sequence[Timed]) -> Figure:
        unit, scale = _unit(timed)
        kinds = sorted(grouped(timed, lambda it: it.kind).items(), key=lambda pair: -len(pair[1]))
        kinds = kinds[:MOST_PANELS]
        drivers = sorted({it.driver for it in timed}, key=lambda name: (name != "wavemm", name))
        colours = {name: COLOURS[i % len(COLOURS)] for i, name in enumerate(drivers)}
        layouts = sorted({it.layout for it in timed})
        markers = {name: MARKERS[i % len(MARKERS)] for i, name in enumerate(layouts)}

        columns = 2 if len(kinds) == 4 else min(len(kinds), 3)
        rows = math.ceil(len(kinds) / columns)
        figure = Figure((WIDTH, 1 + 3 * rows), layout="constrained")
        for place, (kind, members) in enumerate(kinds, 1):
            axes = figure.add_subplot(rows, columns, place, xscale="log", yscale="log")
            for (driver, layout), some in grouped(
                members, lambda it: (it.driver, it.layout)
            ).items():
                axes.scatter(
                    [self.x_of(it) for it in some],
                    [it.gflops / scale for it in some],
                    s=24,
                    color=colours[driver],
                    marker=markers[layout],
                    alpha=0.75,
                    linewidths=0,
                )
            axes.set(title=_short(kind), xlabel=self.x_title, ylabel=unit)
            if self.decorate:
                self.decorate(axes, members, scale)
            _plain_log_ticks(axes.xaxis)
            _plain_log_ticks(axes.yaxis)
        keys = [Line2D([], [], color=c, lw=6, label=_short(name)) for name, c in colours.items()]
        keys += [
            Line2D([], [], color="grey", marker=marker, ls="", label=_short(name))
            for name, marker in markers.items()
        ]
        widest = max(len(str(key.get_label())) for key in keys)
        figure.legend(
            handles=keys[:MOST_ROWS],
            loc="outside upper center",
            ncols=max(LETTERS_ACROSS // (widest + LETTERS_OF_A_KEY), 1),
            frameon=False,
        )
        return figure


def speed(timed: Sequence[Timed]) -> Figure | None:
    title = "cube root of m \N{MULTIPLICATION SIGN} n \N{MULTIPLICATION SIGN} k \N{MULTIPLICATION SIGN} batch"
    return _Scatter(title, lambda it: it.size).draw(timed) if timed else None


def roofline(timed: Sequence[Timed]) -> Figure | None:
    known = [it for it in timed if it.intensity]
    if not known:
        return None

    def intensity(it: Timed) -> float:
        return it.intensity or 1

    bandwidth = max(it.gflops / intensity(it) for it in known)

    def add_roof(axes: Axes, members: list[Timed], scale: float) -> None:
        peak = max(it.gflops for it in members)
        ridge = peak / bandwidth
        low, high = min(ridge, *map(intensity, members)), max(map(intensity, members))
        xs = [low / 1.5, ridge, high * 1.5]
        label = f"{bandwidth:.3g} GB/s" if bandwidth < 1000 else f"{bandwidth / 1000:.3g} TB/s"
        roof = [min(peak, bandwidth * x) / scale for x in xs]
        axes.plot(xs, roof, color="#555555", lw=1)
        axes.set_title(f"{axes.get_title()}: {peak / scale:.4g} {axes.get_ylabel()}, {label}")

    return _Scatter("operations per byte", intensity, add_roof).draw(known)


def _rows(labels: Sequence[str]) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, 1 + 0.3 * len(labels)), layout="constrained")
    axes = figure.add_subplot()
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)
    return figure, axes


def _ratio_bars(axes: Axes, ratios: Sequence[float], others: Sequence[float] = ()) -> None:
    colours = [FASTER if ratio >= 1 else SLOWER for ratio in ratios]
    axes.barh(range(len(ratios)), [ratio - 1 for ratio in ratios], 0.7, 1, color=colours, alpha=0.6)
    axes.set_xscale("log")
    axes.set_xlim(min(0.9, *ratios, *others) / 1.1, max(1.1, *ratios, *others) * 1.1)
    axes.axvline(1, color="black", lw=1)
    axes.set_xlabel("the best peer's time over wavemm's: right of the line, wavemm is faster")
    _plain_log_ticks(axes.xaxis, "x")
    for row, ratio in enumerate(ratios):
        axes.text(1.01, row, f"{ratio:.2f}x", va="center", transform=axes.get_yaxis_transform())


def ratios(timed: Sequence[Timed]) -> Figure | None:
    groups = grouped((it for it in timed if it.ratio), lambda it: it.family)
    families = [(name, [it.ratio or 1 for it in some]) for name, some in groups.items()]
    if not families:
        return None
    families = sorted(families, key=lambda pair: geometric_mean(pair[1]))[:MOST_ROWS][::-1]
    figure, axes = _rows([f"{_short(name)} ({len(values)})" for name, values in families])
    dots = [(value, row) for row, (_, values) in enumerate(families) for value in values]
    _ratio_bars(axes, [geometric_mean(values) for _, values in families], [x for x, _ in dots])
    axes.scatter(
        [x for x, _ in dots], [y for _, y in dots], s=9, color="black", alpha=0.6, zorder=3
    )
    return figure


def worst_of(timed: Sequence[Timed]) -> list[Timed]:
    """By ratio; with no peer, by speed."""
    compared = [it for it in timed if it.ratio]
    return sorted(compared or timed, key=lambda it: it.ratio or it.gflops)[:MOST_WORST]


def worst(timed: Sequence[Timed]) -> Figure | None:
    cases = worst_of(timed)
    if not cases:
        return None
    figure, axes = _rows([_short(it.name) for it in cases])
    if cases[0].ratio:
        _ratio_bars(axes, [it.ratio or 1 for it in cases])
    else:
        unit, scale = _unit(cases)
        bars = axes.barh(range(len(cases)), [it.gflops / scale for it in cases], 0.7, color=FASTER)
        axes.bar_label(
            bars, [f"{it.gflops / scale:.3g} {_short(it.driver)}" for it in cases], padding=3
        )
        axes.margins(x=0.12)
        axes.set_xlabel(unit)
    return figure
