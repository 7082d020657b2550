"""Saves a small generated library in today's format, for every later release to open.

python -m tests.released NAME
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests import library
from tests.stack import Stack

# Both run out with the calendar.
PASSING = ("bin", "shares")

with tempfile.TemporaryDirectory() as name:
    stack, saved = Stack(Path(name)), Path(name, "saved")
    token = stack.add_user("admin", "admin")
    try:
        api = stack.start().client(token)
        library.fill(stack, api, stack.folder)
        seen = {key: each for key, each in library.everything(api).items() if key not in PASSING}
    finally:
        stack.stop()
    stack.run("backup", saved / "backup")
    for part in ("database", "media"):
        shutil.copytree(stack.home / part, saved / "home" / part)
    (saved / "seen.json").write_text(json.dumps(seen))
    print(shutil.make_archive(str(Path(__file__).with_name(sys.argv[1])), "xztar", saved))
