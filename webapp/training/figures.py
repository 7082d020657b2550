"""Where things go in the charts and the matrix, which templates draw as SVG."""

from itertools import groupby
from math import log10
from typing import Any

from django.template.defaultfilters import truncatechars

from webapp.training.report import Report

WIDTH, HEIGHT = 300, 130
CELL, LETTER, LONGEST_NAME = 32, 7, 24
CHARTS = {
    "Accuracy": {"training": "accuracy", "validation": "validation_accuracy"},
    "Loss": {"training": "loss", "validation": "validation_loss"},
    "Learning rate": {"training": "learning_rate"},
}


def charts(epochs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    with_a_rate = [epoch for epoch in epochs if epoch["learning_rate"]]  # A forest has none.
    shown = {title: with_a_rate if title == "Learning rate" else epochs for title in CHARTS}
    return [_chart(title, CHARTS[title], rows) for title, rows in shown.items() if rows]


def matrix(report: Report) -> dict[str, Any]:
    names = [truncatechars(name, LONGEST_NAME) for name in report.names]
    margin = LETTER * max(map(len, names), default=0) + 42
    rows = [n for n, score in enumerate(report.scores) if score.support]
    tops = {truth: margin + CELL * place for place, truth in enumerate(rows)}
    cells = []
    for (truth, guess), count in sorted(report.counts.items()):
        share = count / report.scores[truth].support
        taken = "right" if truth == guess else f"taken for {report.names[guess]}"
        cells.append(
            {
                "x": margin + CELL * guess,
                "y": tops[truth],
                "count": count,
                "is_right": truth == guess,
                "opacity": f"{0.14 + 0.5 * share**0.5:.2f}",
                "title": f"{report.names[truth]}: {count} {taken}",
                "ids": ",".join(map(str, report.examples.get((truth, guess), []))),
            }
        )
    return {
        "margin": margin,
        "inner_width": CELL * len(names),
        "inner_height": CELL * len(rows),
        "width": margin + CELL * len(names) + 2,
        "height": margin + CELL * len(rows) + 2,
        "rows": [(names[truth], top) for truth, top in tops.items()],
        "columns": [(name, margin + CELL * n) for n, name in enumerate(names)],
        "cells": cells,
    }


def _chart(title: str, series: dict[str, str], epochs: list[dict[str, Any]]) -> dict[str, Any]:
    values = [epoch[key] for key in series.values() for epoch in epochs]
    low, high = min(values), max(values)
    scale = (lambda rate: log10(max(rate, 1e-12))) if title == "Learning rate" else float
    spell = "{:.1%}".format if title == "Accuracy" else "{:.3g}".format

    def x_of(index: float) -> str:
        return f"{WIDTH * (index + 0.5) / len(epochs):.1f}"

    def y_of(value: float) -> str:
        reach = scale(high) - scale(low)
        return f"{HEIGHT * ((scale(high) - scale(value)) / reach if reach else 0.5):.1f}"

    phases = [next(run)[0] for _, run in groupby(enumerate(epochs), lambda e: e[1]["phase"])]
    return {
        "title": title,
        "low": spell(low),
        "high": spell(high),
        "epochs": len(epochs),
        "phases": [(x_of(index - 0.5), epochs[index]["phase"]) for index in phases[1:]],
        "lines": [
            {
                "name": name,
                "last": spell(epochs[-1][key]),
                "end": (x_of(len(epochs) - 1), y_of(epochs[-1][key])),
                "points": " ".join(f"{x_of(n)},{y_of(e[key])}" for n, e in enumerate(epochs)),
            }
            for name, key in series.items()
        ],
    }
