"""The report's charts, as inline SVG."""

from io import StringIO
from typing import Any

import matplotlib as mpl
import polars as pl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from recsys.cli.views import WITHIN_VISIT

BLUE, GREY = "#2f6db5", "#9aa3ad"
MOST_LINES = 8


def data_profile(times: pl.DataFrame, counts: pl.DataFrame) -> Markup:
    figure, (timeline, *histograms) = _panels("Events over time", "Users by events", "Items by events")
    starts = times["start"].to_numpy()
    width: Any = times["start"].diff().min() if len(times) > 1 else 1
    timeline.bar(starts, times["events"], width=width, align="edge", color=BLUE)
    _date_ticks(timeline)
    timeline.yaxis.set_major_formatter(EngFormatter())
    for axes, entity in zip(histograms, ("users", "items"), strict=True):
        own = counts.filter(entity=entity)
        axes.bar(own["at_least"], own["members"], width=own["at_least"] * 0.9, align="edge", color=BLUE)
        axes.set(xscale="log", xlabel="events")
    return _svg(figure)


def daily(results: pl.DataFrame) -> Markup:
    columns = ("lists", "clicks", "orders", "revenue")
    figure, panels = _panels(*(f"{column.title()} a day" for column in columns))
    named = results.with_columns(name=pl.concat_str("scenario", "variant", separator=": ", ignore_nulls=True))
    busiest = named.group_by("name").agg(pl.col("lists").sum()).sort("lists", "name", descending=True)["name"]
    for axes, column in zip(panels, columns, strict=True):
        for name in busiest[:MOST_LINES]:
            own = named.filter(name=name)
            # Matplotlib reads text between dollar signs as a formula, and hides a label that starts with _.
            label = " " + (name or "no scenario")[:40].replace("$", r"\$")
            axes.plot(own["day"].to_numpy(), own[column], marker="o", markersize=3, label=label)
        _date_ticks(axes)
        axes.set_ylim(bottom=0)
    panels[0].legend(frameon=False)
    return _svg(figure)


def accuracy(intervals: pl.DataFrame) -> Markup:
    figure, panels = _panels("Recall@20", "NDCG@20")
    for axes, metric in zip(panels, ("recall@20", "ndcg@20"), strict=True):
        own = intervals.filter(metric=metric).sort("value").fill_null(0)
        own = own.remove(pl.col("stage").str.starts_with(WITHIN_VISIT))
        errors = [(own["value"] - own["lower"]).abs(), (own["upper"] - own["value"]).abs()]
        colours = [BLUE if stage in ("merged", "ranked", "reranked") else GREY for stage in own["stage"]]
        axes.barh(own["stage"].to_list(), own["value"], xerr=errors, color=colours, capsize=2)
    return _svg(figure)


def funnel(steps: pl.DataFrame) -> Markup:
    figure, panels = _panels("Items a request", "Share of the targets among them", height=2)
    digits = {"items_per_request": "%.0f", "targets_kept": "%.3f"}
    for axes, (column, form) in zip(panels, digits.items(), strict=True):
        axes.bar_label(axes.barh(steps["step"].to_list(), steps[column], color=BLUE), fmt=form, padding=3)
        axes.margins(x=0.15)
        axes.invert_yaxis()
    return _svg(figure)


def overlap(pairs: pl.DataFrame) -> Markup:
    figure, (axes,) = _panels("Share of a row's proposals that the column's channel made too")
    names = pairs["channel"].unique(maintain_order=True).to_list()
    shares = {(channel, other): share for channel, other, share in pairs.rows()}
    grid = [[shares.get((channel, other), 0) for other in names] for channel in names]
    axes.pcolormesh(names, names, grid, cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    for row, line in enumerate(grid):
        for column, share in enumerate(line):
            colour = "white" if share > 0.6 else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
    return _svg(figure)


def training(record: dict[str, Any]) -> Markup:
    figure, panels = _panels("Retriever loss", "Ranker loss", "Ranker validation")
    retriever, ranker = (pl.DataFrame(record[part]["epochs"]) for part in ("audit_recall", "ranker"))
    curves = (retriever, ["loss", "validation_loss"]), (ranker, ["loss"]), (ranker, ["recall@20", "ndcg@20"])
    for axes, (epochs, columns) in zip(panels, curves, strict=True):
        for column in (column for column in columns if column in epochs.columns):
            label = column.replace("_", " ")
            axes.plot(epochs["epoch"], epochs[column], marker="o", markersize=3, label=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set_xlabel("epoch")
        axes.legend(frameon=False)
    return _svg(figure)


def _date_ticks(axes: Axes) -> None:
    # matplotlib.dates has no type annotations.
    locator = AutoDateLocator(minticks=2, maxticks=5)  # type: ignore[no-untyped-call]
    formatter = ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)


def _panels(*titles: str, height: float = 3) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11, height), layout="constrained")
    panels = [figure.add_subplot(1, len(titles), place, title=title) for place, title in enumerate(titles, 1)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _svg(figure: Figure) -> Markup:
    text = StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    # The markup is safe to embed as it is, since Matplotlib escapes the text that it draws.
    return Markup("<svg" + text.getvalue().partition("<svg")[2])
