"""One HTML page, with its pictures inside it and no script."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from statistics import geometric_mean

from .charts import worst_of
from .results import Results, Timed, grouped

MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}

SECTIONS = {
    "ratios": ("Ratio by family", "A bar is a family's geometric mean, and a dot is a case."),
    "speed": ("Speed by size and layout", "Each driver's own choice, for each type of input."),
    "roofline": (
        "Roofline",
        (
            "The roof is what these results reached, not the device's limit: the best bandwidth of "
            "any case, which may be a cache's, and the best speed of each type."
        ),
    ),
    "worst": ("The worst cases", "By ratio, or with no peer by speed."),
}

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em;
       color: #1a1a1a; background: white }
img { width: 100% }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .25em .8em; border-bottom: 1px solid #ddd; text-align: left;
         overflow-wrap: anywhere }
th { white-space: nowrap }
td.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
"""

Cell = str | float | None


def _cell(value: Cell) -> str:
    if isinstance(value, str):
        return f"<td>{escape(value)}</td>"
    text = "" if value is None else f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return f'<td class="number">{text}</td>'


def _table(titles: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    head = "".join(f"<th>{title}</th>" for title in titles)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>\n" for row in rows)
    return f"<table><tr>{head}</tr>\n{body}</table>"


def _families(timed: Sequence[Timed]) -> str:
    rows: list[list[Cell]] = []
    for (family, driver), some in grouped(timed, lambda it: (it.family, it.driver)).items():
        ratios = [it.ratio for it in some if it.ratio]
        speed = geometric_mean(it.gflops for it in some)
        mean = geometric_mean(ratios) if ratios else None
        rows.append([family, driver, len(some), speed, mean, min(ratios, default=None)])
    return _table(["Family", "Driver", "Cases", "GFLOPS", "Ratio", "Worst ratio"], rows)


def _workload(timed: Sequence[Timed]) -> str:
    drivers = grouped((it for it in timed if it.calls), lambda it: it.driver)
    rows: list[list[Cell]] = [
        [name, sum(it.calls or 0 for it in some), sum((it.calls or 0) * it.us for it in some) / 1e3]
        for name, some in drivers.items()
    ]
    return f"<h2>The workload</h2>{_table(['Driver', 'Calls', 'Total ms'], rows)}" if rows else ""


def _cases(timed: Sequence[Timed]) -> str:
    rows = ((it.name, it.driver, it.us, it.gflops, it.ratio, it.plan) for it in timed)
    return _table(["Case", "Driver", "&micro;s", "GFLOPS", "Ratio", "Plan"], rows)


def render(results: Results, pictures: Mapping[str, bytes], extension: str) -> str:
    timed = results.timed
    devices = ", ".join(grouped(timed, lambda it: it.device))
    counts = [f"{len(timed)} timed"]
    counts += [
        f"{len(some)} {status}"
        for status, some in grouped(results.refused, lambda it: it.status).items()
    ]
    parts = [
        f"<h1>wavemm-bench</h1><p>{escape(devices)}</p><p>Results: {escape(', '.join(counts))}.</p>"
    ]
    if timed:
        parts += ["<h2>Geometric means</h2>", _families(timed), _workload(timed)]
    for name, picture in pictures.items():
        title, caption = SECTIONS[name]
        source = f"data:{MEDIA_TYPES[extension]};base64,{base64.b64encode(picture).decode()}"
        parts.append(f'<h2>{title}</h2><p>{caption}</p><img alt="{title}" src="{source}">')
    if timed:
        parts.append(_cases(worst_of(timed)))
        parts.append(f"<details><summary>All timed results</summary>{_cases(timed)}</details>")
    if results.refused:
        rows = ((it.name, it.driver, it.status, it.message) for it in results.refused)
        parts += [
            "<h2>Failed or unsupported</h2>",
            _table(["Case", "Driver", "Status", "Reason"], rows),
        ]
    if results.warnings:
        parts += ["<h2>Lines left out</h2>", _table(["Reason"], ([it] for it in results.warnings))]
    body = "\n".join(parts)
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>wavemm-bench</title><style>{STYLE}</style></head>\n<body>{body}</body></html>\n"
    )
