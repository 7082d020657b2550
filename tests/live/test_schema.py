"""Calls every operation of the API with generated input, valid and not."""

import subprocess
import sys

import pytest

from tests import library
from tests.stack import Stack

OPTIONS = (
    "--checks not_a_server_error,response_schema_conformance --phases fuzzing --max-examples 12 "
    "--seed 1 --generation-database none --no-shrink --suppress-health-check all --warnings off"
)
# Schemathesis can't write this one's body. Its offsets have a property test of their own.
TUS_CHUNK = "PATCH /api/v1/uploads/{id}/"
THINGS_THAT_EXIST = """
[parameters]
"path.id" = 1
"path.slug" = "shape"
"path.number" = 2
"query.facet" = "shape"
"""


def fuzz(stack, token, config, *options):
    (stack.folder / "schemathesis.toml").write_text(config)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/api/v1/schema/"]
    command += ["--header", f"Authorization: Bearer {token}", *OPTIONS.split(), *options]
    command += ["--exclude-name", TUS_CHUNK]
    result = subprocess.run(command, cwd=stack.folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_input_gives_a_server_error_or_an_answer_that_the_schema_rules_out(
    database, tmp_path, request
):
    stack = Stack(tmp_path)
    if database == "postgresql":
        stack.environment["DATABASE_URL"] = request.getfixturevalue("new_database")("schema")
    token = stack.add_user("admin", "admin")
    try:
        library.fill(stack, stack.start().client(token), tmp_path)
        # Its requests would start hours of work.
        for worker in stack.children("worker"):
            worker.suspend()

        fuzz(stack, token, THINGS_THAT_EXIST, "--exclude-method", "DELETE")
        fuzz(stack, token, "")
    finally:
        stack.stop()

    assert "ERROR" not in stack.log.read_text()
