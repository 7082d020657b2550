"""Times the whole default analysis beside decoding alone, a ResNet50 on every frame, and a script.

python -m benchmarks.speed DATA_FOLDER [KIND...] [--baseline PYTHON SCRIPT] [--keep FOLDER]

Sideline is a real server, timed from when a file has arrived until all its findings are stored.
The script prints a line of JSON with `seconds` for each file. Nobody's loading is timed.
"""

import json
import statistics
import subprocess
from datetime import datetime
from itertools import islice

import av

from benchmarks import quality
from benchmarks.footage import KINDS, length_of
from benchmarks.timing import forget, parser_for, seconds_for, serving
from tests.stack import eventually

ROUNDS, ONCE = 3, ("hour", "clips")
RESNET_FRAMES = 20
ANALYSES = "FROM library_video v JOIN jobs_job j ON j.id = v.analysis_job_id"


def decoded(path):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        yield from container.decode(video=0)


def resnet_seconds(path):
    """The paper's loop, from its first frames. Weights don't change its speed, so it has none."""
    import keras

    network = keras.applications.ResNet50(weights=None)
    frames = islice(decoded(path), RESNET_FRAMES + 1)
    first, *rest = (f.to_ndarray(format="rgb24", width=224, height=224)[None] for f in frames)
    network.predict(first, verbose=0)
    taken = seconds_for(lambda: [network.predict(each, verbose=0) for each in rest])
    return taken / len(rest) * sum(1 for _ in decoded(path))


def index(stack, api, paths):
    """The seconds that it takes, the footage's, and the embeddings. The library is left empty."""
    stack.run("import", *paths, "--in-place")
    unfinished = f"SELECT 1 {ANALYSES} WHERE j.state IN ('queued', 'running')"
    eventually(lambda: not stack.rows(unfinished), 7200, every=0.2)
    rows = stack.rows(f"SELECT v.id, v.duration, j.state, j.created_at, j.finished_at {ANALYSES}")
    videos, lengths, states, began, ended = zip(*rows, strict=True)
    errors = stack.rows("SELECT title, state, error FROM jobs_job")
    assert states == ("done",) * len(paths), (rows, errors, stack.log.read_text())
    [(embeddings,)] = stack.rows("SELECT count(*) FROM library_moment")
    for video in videos:
        forget(api, video)
    eventually(stack.is_idle)
    taken = datetime.fromisoformat(max(ended)) - datetime.fromisoformat(min(began))
    return taken.total_seconds(), sum(lengths), embeddings


def script_seconds(command, paths):
    lines = subprocess.check_output([*command, *paths], stderr=subprocess.DEVNULL).splitlines()
    return sum(json.loads(line)["seconds"] for line in lines)


def compare(stack, api, paths, rounds, baseline, sample=None):
    """They take turns, so that a machine that slows down slows them all.

    With a `sample` of the footage, the others are timed on that, and their times are scaled up.
    """
    times = {"Sideline": [], "decoding alone": []} | ({"the script": []} if baseline else {})
    for _ in range(rounds):
        taken, seconds, embeddings = index(stack, api, paths)
        times["Sideline"].append(taken)
        theirs = [sample] if sample else paths
        scale = seconds / length_of(sample) if sample else 1
        if baseline:
            times["the script"].append(scale * script_seconds(baseline, theirs))
        frames = (1 for path in theirs for _ in decoded(path))
        times["decoding alone"].append(scale * seconds_for(lambda frames=frames: sum(frames)))
    return f"{seconds:.0f} s, {60 * embeddings / seconds:.0f} embeddings a minute", times


def main(arguments):
    with serving(arguments) as (stack, api, footage):
        index(stack, api, [footage.broadcast])
        for kind in arguments.kinds:
            rounds = 1 if kind in ONCE else arguments.rounds
            sample = footage.looped(10) if kind == "hour" and arguments.sample else None
            paths = footage.of_kind(kind)
            about, times = compare(stack, api, paths, rounds, arguments.baseline, sample)
            if kind == "broadcast" and not arguments.times_only:
                times["ResNet50, projected"] = [resnet_seconds(footage.broadcast)]
            print(f"{kind}: {about}")
            for name, each in times.items():
                ratio = statistics.mean(each) / statistics.mean(times["Sideline"])
                rounded = [round(seconds, 1) for seconds in each]
                print(f"  {name:20}{statistics.mean(each):7.1f} s {ratio:6.2f} x  {rounded}")
    if not arguments.times_only:
        quality.report(arguments.data)


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS, help=", ".join(KINDS))
    parser.add_argument("--baseline", nargs=2, metavar=("PYTHON", "SCRIPT"))
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument(
        "--sample", action="store_true", help="time the others on ten minutes of the hour"
    )
    parser.add_argument(
        "--times-only", action="store_true", help="leave out the ResNet50 and the quality figures"
    )
    main(parser.parse_args())
