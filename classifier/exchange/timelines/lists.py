"""The formats that list spans by their times: Sportscode XML, WebVTT chapters and CSV."""

from html import escape

from lxml import etree
from lxml.builder import E

from classifier.exchange.sheets import write_rows
from classifier.exchange.timelines.model import Timeline, one_line

COLUMNS = ["Name", "Start", "End", "File", "Timecode in", "Timecode out", "Notes"]


def write_sportscode(timeline: Timeline) -> bytes:
    instances = [
        E.instance(
            E.ID(str(number)),
            E.start(f"{start:.3f}"),
            E.end(f"{end:.3f}"),
            E.code(one_line(item.name)),
            *(
                E.label(*[E.group(one_line(group))] * bool(group), E.text(one_line(text)))
                for group, text in item.labels
            ),
            *[E.free_text(one_line(item.note))] * bool(item.note),
        )
        for number, (item, start, end) in enumerate(timeline.as_played(), 1)
    ]
    codes = dict.fromkeys(one_line(item.name) for item in timeline.items)
    rows = [E.row(E.code(code), E.R("16000"), E.G("53000"), E.B("39000")) for code in codes]
    file = E.file(E.ALL_INSTANCES(*instances), E.ROWS(*rows))
    return etree.tostring(file, encoding="UTF-8", pretty_print=True, xml_declaration=True)


def write_chapters(timeline: Timeline) -> bytes:
    played = sorted(timeline.as_played(), key=lambda each: each[1])
    cues = [
        f"{n}\n{_clock(start)} --> {_clock(end)}\n{escape(one_line(item.name), False) or n}"
        for n, (item, start, end) in enumerate(played, 1)
    ]
    return "\n\n".join(["WEBVTT", *cues]).encode() + b"\n"


def write_sheet(timeline: Timeline) -> bytes:
    """Start and end are in the source. Each group of labels has a column."""
    groups = list(dict.fromkeys(group for item in timeline.items for group, _ in item.labels))
    taken = {name.casefold() for name in [*COLUMNS, "Reel start"]}
    heads = [f"{g} label" if g.casefold() in taken else g or "Ungrouped" for g in groups]
    rows = [[*COLUMNS, *["Reel start"] * timeline.is_reel, *heads]]
    for item, start, _ in timeline.as_played():
        times, counter = (item.start, item.end), item.media.counter
        rows.append(
            [
                item.name,
                *(f"{time:.3f}" for time in times),
                item.media.path,
                *map(counter.timecode_at, times),
                item.note,
                *[f"{start:.3f}"] * timeline.is_reel,
                *(", ".join(text for g, text in item.labels if g == group) for group in groups),
            ]
        )
    return write_rows(rows)


def _clock(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{thousandths:03}"
