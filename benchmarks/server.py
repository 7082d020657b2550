"""Times what users wait for, through the HTTP API of a real `sideline start`, and cold commands.

python -m benchmarks.server DATA_FOLDER [--gigabytes N] [--keep FOLDER]
"""

import hashlib
import shutil
import time

from benchmarks.timing import (
    browser_page,
    forget,
    gigabytes_in_use,
    parser_for,
    seconds_for,
    serving,
)
from tests.footage import ffmpeg
from tests.stack import eventually

TUS = {"Tus-Resumable": "1.0.0"}
CHUNK_BYTES = 32 * 1024**2


def send_by_tus(api, path):
    created = api.post(
        "/api/v1/uploads/", headers=TUS | {"Upload-Length": str(path.stat().st_size)}
    )
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            offset = {"Upload-Offset": str(file.tell() - len(chunk))}
            headers = TUS | offset | {"Content-Type": "application/offset+octet-stream"}
            answer = api.patch(created.headers["Location"], content=chunk, headers=headers)
    return answer.raise_for_status().headers["Sideline-Video"]


def send_by_browser(page, path):
    with page.expect_response(lambda answer: "sideline-video" in answer.headers, timeout=600_000):
        page.set_input_files("input[name=files]", path)


def copy_and_hash(path):
    copy = shutil.copyfile(path, path.with_suffix(".copy"))
    with copy.open("rb") as file:
        hashlib.file_digest(file, "sha256")
    copy.unlink()


def first_answers(api, name, path):
    pk, uploaded = send_by_tus(api, path), time.perf_counter()
    eventually(lambda: api.video(pk)["stream_url"])
    playable = time.perf_counter() - uploaded
    eventually(lambda: api.video(pk)["sport_source"])
    print(f"{name}: plays after {playable:.1f} s, verdict {time.perf_counter() - uploaded:.1f} s")
    return pk, uploaded


def time_commands(stack, footage):
    ffmpeg("-i", footage.broadcast, "-t", 5, "-c", "copy", clip := stack.folder / "five.mp4")
    for command in (["--help"], ["analyse", "--help"], ["analyse", clip.name], ["search", "dunk"]):
        times = [seconds_for(lambda command=command: stack.run(*command)) for _ in range(3)]
        print(f"sideline {' '.join(command)}: {sorted(times)[1]:.1f} s, the median of three")


def time_uploads(stack, api, footage):
    print(f"memory when idle: {gigabytes_in_use(stack):.1f} GB")
    pk, uploaded = first_answers(api, "one minute", footage.broadcast)
    api.finished(pk)
    print(f"one minute: ready after {time.perf_counter() - uploaded:.1f} s")

    pk, _ = first_answers(api, "one hour", footage.looped(59))
    most = 0
    while api.video(pk)["job"]["progress"] < 0.1:
        most = max(most, gigabytes_in_use(stack))
        time.sleep(0.5)
    print(f"most memory while analysing: {most:.1f} GB")
    clip = footage.data / "clips/tennis_broadcast/virtad_tennis.mp4"
    short, uploaded = first_answers(api, "10 s clip, during the hour", clip)
    api.finished(short)
    print(f"10 s clip, during the hour: ready after {time.perf_counter() - uploaded:.1f} s")
    forget(api, pk)
    eventually(stack.is_idle)


def time_throughput(stack, api, gigabytes):
    with (path := stack.folder / "large.mp4").open("wb") as file:
        file.truncate(int(gigabytes * 1e9))
    floor = seconds_for(lambda: copy_and_hash(path))
    upload = seconds_for(lambda: send_by_tus(api, path))
    print(f"{gigabytes} GB by tus: {upload:.1f} s, {floor / upload:.2f} x copying and hashing")
    with path.open("ab") as file:
        file.write(b"Now it is another file.")
    with browser_page(stack) as page:
        upload = seconds_for(lambda: send_by_browser(page, path))
    print(f"the same from Chromium: {upload:.1f} s, {floor / upload:.2f} x")


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--gigabytes", type=float, default=5)
    arguments = parser.parse_args()
    with serving(arguments) as (stack, api, footage):
        time_uploads(stack, api, footage)
        time_commands(stack, footage)
        time_throughput(stack, api, arguments.gigabytes)
