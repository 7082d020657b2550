import re

from django.core.management import get_commands

from webapp.cli import main


def test_help_describes_exactly_the_commands_that_are_sidelines_own(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["sideline", "--help"])
    main()

    described = re.findall(r"^  (\w+)  +\w", capsys.readouterr().out, re.MULTILINE)
    assert {*described} == {name for name, app in get_commands().items() if "webapp." in app}
