import pytest

from webapp.common.errors import RefusedError
from webapp.server import redis_program


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(redis_program, "_conda_prefix", lambda: tmp_path / "conda")

    def add(name, script=""):
        (tmp_path / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return add


def test_valkey_will_do(programs):
    programs("valkey-server")

    assert redis_program.ensure().endswith("valkey-server")


def test_the_next_installer_is_tried_and_each_is_named(programs, tmp_path, capsys):
    programs("brew", "exit 1")
    programs("micromamba", 'mkdir -p "$4/bin" && cp "$0" "$4/bin/redis-server"')

    assert redis_program.ensure() == str(tmp_path / "conda/bin/redis-server")
    said = capsys.readouterr().err
    assert "Running: brew install redis" in said
    assert "-c conda-forge redis-server" in said


def test_without_an_installer_it_says_what_to_do(programs):
    with pytest.raises(RefusedError, match="on PATH"):
        redis_program.ensure()
