"""How often a search puts the right clip first, through `sideline import` and the HTTP API.

python -m benchmarks.search_quality DATA_FOLDER
"""

import csv
import json
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from tests.stack import Stack

ABSENT = [
    "a polar expedition with sled dogs", "an astronaut repairing a satellite", "a herd of giraffes",
    "a surgeon in an operating theatre", "a steam locomotive", "a bride throwing her bouquet",
    "a volcano erupting", "a skier in deep powder", "a horse jumping a fence", "a sailing regatta",
]  # fmt: skip


def score(name, files, queries, absent=()):
    """`queries` pairs each text with the patterns of the files that are right for it."""
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        lines = stack.run("import", *files, "--in-place", "--wait", "--json").stdout.splitlines()
        paths = {line["id"]: line["file"] for line in map(json.loads, lines)}
        # File names hold the answers, and this measures the search of pictures.
        stack.run("shell", "-c", "Passage.objects.all().delete()")
        token = stack.add_user("admin", "admin")
        try:
            api = stack.start().client(token)

            def found(text):
                results = api.get("/api/v1/search/", params={"q": text}).json()["results"]
                return [paths[hit["video"]] for hit in results]

            right = [
                [any(fnmatch(path, pattern) for pattern in patterns) for path in found(text)]
                for text, patterns in queries
            ]
            first, five = (sum(any(hits[:n]) for hits in right) for n in (1, 5))
            print(
                f"{name}: of {len(queries)}, {first} right first and {five} in the first five hits"
            )
            print(f"  {sum(not hits for hits in right)} found nothing")
            if absent:
                empty = sum(not found(text) for text in absent)
                print(f"  {empty} of {len(absent)} queries for absent things found nothing")
        finally:
            stack.stop()


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def score_captions(data):
    captions = [
        (row["caption"], [f"*/{row['file']}"]) for row in rows_of(data / "search/captions.csv")
    ]
    score("captions", [data / "search"], captions)


if __name__ == "__main__":
    data = Path(sys.argv[1]).resolve()
    score_captions(data)
    sports = rows_of(Path(__file__).with_name("sports_queries.csv"))
    files = [data / "clips", *sorted(data.glob("actions/**/*.mp4"))[::8]]
    score("sports", files, [(row["query"], row["relevant"].split("|")) for row in sports], ABSENT)
