"""How often the facets that are live on a new install are right, on model-labelled shots.

python -m benchmarks.facets DATA_FOLDER
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.search_quality import rows_of
from tests.stack import Stack


def answer_at(report, facet, time):
    covering = (
        e for e in report["events"] if e["facet"] == facet and e["start"] <= time < e["end"]
    )
    return next((event["label"] for event in covering), None)


if __name__ == "__main__":
    data, shots = (
        Path(sys.argv[1]).resolve(),
        rows_of(Path(__file__).with_name("shots_to_check.csv")),
    )
    files = sorted({shot["file"] for shot in shots})
    with tempfile.TemporaryDirectory() as folder:
        lines = (
            Stack(Path(folder)).run("analyse", "--json", *(data / name for name in files)).stdout
        )
    reports = dict(zip(files, map(json.loads, lines.splitlines()), strict=True))
    for facet in ("view", "situation"):
        given, right = Counter(), Counter()
        judged = [shot for shot in shots if shot[facet]]
        for shot in judged:
            if label := answer_at(reports[shot["file"]], facet, float(shot["time"])):
                given[label] += 1
                right[label] += label == shot[facet]
        print(
            f"{facet}: labelled {given.total()} of {len(judged)} shots from {len(files)} clips, "
            f"{right.total()} rightly;",
            ", ".join(f"{label} {right[label]} of {count}" for label, count in given.items()),
        )
