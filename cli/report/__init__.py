"""The report: one HTML file with inline charts, no scripts and no links."""

from importlib.resources import files

import jinja2
import polars as pl

from recsys.cli.report import charts
from recsys.cli.terminal import cell, printable
from recsys.cli.views import accuracy_table, breakdown_table, diversity_table, lift_table, reasons_table
from recsys.evaluation.report import Report


def render(report: Report) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["cell"] = cell
    template = environment.from_string((files(__name__) / "page.html").read_text(encoding="utf-8"))
    evaluation = report.evaluation
    tested = {}
    if report.funnel is not None and report.overlap is not None:
        tested = {
            "accuracy_chart": charts.accuracy(evaluation.intervals),
            "funnel_chart": charts.funnel(report.funnel),
            "overlap_chart": charts.overlap(report.overlap),
            "accuracy": accuracy_table(evaluation),
            "lifts": lift_table(evaluation),
            "breakdown": breakdown_table(evaluation),
            "diversity": diversity_table(evaluation),
        }
    page = template.render(
        report=report,
        tested=tested,
        validation=evaluation.metrics.filter(pl.col("metric").str.ends_with("@20")),
        data_chart=charts.data_profile(report.event_times, report.event_counts),
        training_chart=charts.training(report.model.manifest.training),
        samples=[(sample, reasons_table(sample)) for sample in report.samples],
    )
    return printable(page, keep="\n")
