"""The report: one HTML file with inline charts, no scripts and no links."""

from importlib.resources import files

import jinja2
import polars as pl

from recsys.cli import views
from recsys.cli.report import charts
from recsys.cli.terminal import cell, printable
from recsys.evaluation.report import Report


def render(report: Report) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["cell"] = cell
    template = environment.from_string((files(__name__) / "page.html").read_text(encoding="utf-8"))
    validation = views.validation_table(report.evaluation).filter(pl.col("metric").str.ends_with("@20"))
    page = template.render(report=report, validation=validation, charts=charts, views=views)
    return printable(page, keep="\n")
