"""The real rallies in clips/tennis_broadcast, model-labelled from their frames and spectrograms.

Each has the times of its strokes, and the tennis event that it shows.
"""

RALLIES = {
    "antoineedy_tennis": (
        [0.53, 1.1, 2.66, 3.84, 5.18, 6.4, 7.82, 9.0, 10.74, 11.64],
        "net_approach",
    ),
    "artlabs_video_input1": ([0.12, 1.34, 2.62, 3.84, 5.1], "baseline_rally"),
    "artlabs_video_input5": ([0.28, 2.08, 3.28], None),
    "artlabs_video_input6": ([0.38, 1.7, 2.94], None),
    "artlabs_video_input8": ([0.64, 1.94, 3.84, 5.52], None),
    "virtad_tennis": ([1.26, 2.28, 3.64, 5.1, 6.38, 7.76, 8.96, 10.18], "baseline_rally"),
}
