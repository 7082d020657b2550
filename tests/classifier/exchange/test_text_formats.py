from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier.errors import ExplainedError
from classifier.exchange.label_studio import read_export
from classifier.exchange.sheets import read_dates, read_rows, write_rows
from classifier.exchange.subtitles import Cue, read_file
from classifier.exchange.text import decode

SHEET = "File,Teams\na.mp4,Köln v Málaga\n"
SRT = "1\n00:00:01,000 --> 00:00:02,500\n<i>Müller</i> &amp; Kane\nscore\n\n2\n00:01:00,000 --> 00:01:01,000\n2\n"  # noqa: E501
VTT = "WEBVTT\n\nNOTE draft\n\nintro\n00:01.000 --> 00:02.500 line:0\n<v Host>Müller & Kane score\n\nNOTE x\n\nnext\n01:00.000 --> 01:01.000\n2\n"  # noqa: E501


def cells_of(content):
    return [row.cells for row in read_rows(content, lambda name: name == "File", "File")]


@pytest.mark.parametrize(
    "content",
    [
        SHEET.encode("utf-8-sig"),
        SHEET.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        SHEET.replace(",", "\t").encode("utf-16"),
        f"sep=,\nTape list, 1998\n,\n{SHEET}\n,\n".encode(),
        SHEET.replace("\n", ",,\r").replace(",", " , ").encode(),
    ],
)
def test_sheets_as_spreadsheets_save_them(content):
    assert cells_of(content) == [{"File": "a.mp4", "Teams": "Köln v Málaga"}]


@given(st.text("=+-@'\",;a\n", min_size=1).filter(lambda text: text == text.strip()))
def test_a_cell_never_runs_and_comes_back_whole(text):
    content = write_rows([["File", "Notes"], [text, "x"]])

    assert content.split(b"\r\n")[1].lstrip(b'"')[:1] not in b"=+-@" or text.startswith('"')
    assert cells_of(content) == [{"File": text, "Notes": "x"}]


@pytest.mark.parametrize(
    "column",
    [
        ["1998-02-01"], ["01/02/1998", "13/02/1998"], ["2/1/98", "2/13/98"], ["01.02.1998"],
        ["1 Feb 1998"], ["February 1, 1998 20:00"], ["35827"], ["1998/02/01", "13/02/1998"],
    ],
)  # fmt: skip
def test_dates(column):
    assert read_dates(dict(enumerate(column)))[0] == date(1998, 2, 1)


@pytest.mark.parametrize(("cell", "cause"), [("01/02/1998", "month first"), ("May 1998", "whole")])
def test_an_unclear_date_names_its_line(cell, cause):
    with pytest.raises(ExplainedError, match=f"Line 4.*{cause}"):
        read_dates({4: cell})


@pytest.mark.parametrize(
    "content",
    [SRT.encode(), SRT.replace("\n", "\r\n").encode("cp1252"), SRT.encode("utf-16"), VTT.encode()],
)
def test_subtitles(content):
    assert read_file(content) == [Cue(1, 2.5, "Müller & Kane score"), Cue(60, 61, "2")]


@pytest.mark.parametrize("title", ["岗光镑霖", "Tië Mîrü-Neçbägé", "86 ℃, 4 µm", "José 力幻隘覆"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_short_unicode_text_is_never_taken_for_another_encoding(title, encoding):
    text = f"File,Title\na.mp4,{title}\n"

    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("start", ["NaN", "Infinity", "-3", "99"])
def test_a_label_studio_span_must_make_sense(start):
    answer = f'[{{"start": {start}, "end": 2, "labels": ["Hit"]}}]'

    with pytest.raises(ExplainedError, match=r"a\.wav has times"):
        read_export(f'[{{"audio": "a.wav", "label": {answer}}}]'.encode())
