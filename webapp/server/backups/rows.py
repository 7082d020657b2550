"""The database as JSON lines, which any database can take.

A table's line has its name and columns, and each line after it one row.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import groupby, islice
from typing import IO, Any
from uuid import UUID

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from webapp.server.database import Migration

OTHERS = ("auth", "axes", "contenttypes", "sessions")
NOT_KEPT = (
    "jobs.worker",
    "common.leftover",
    "accounts.user_groups",
    "accounts.user_user_permissions",
)
ROWS_AT_ONCE = 1000
Model = type[models.Model]


@contextmanager
def one_moment() -> Iterator[None]:
    """All reads inside see the same state, and hold up nobody's writes."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def kept_models(apps: Apps) -> dict[str, Model]:
    found = {each._meta.label_lower: each for each in apps.get_models(include_auto_created=True)}
    return {
        k: v
        for k, v in sorted(found.items())
        if k not in NOT_KEPT and v._meta.app_label not in OTHERS
    }


def write_rows(apps: Apps, file: IO[str]) -> dict[str, int]:
    """Gives each table's count."""
    counts = dict.fromkeys(kept_models(apps), 0)
    for name, model in kept_models(apps).items():
        columns = [field.attname for field in model._meta.concrete_fields]
        file.write(json.dumps({"table": name, "columns": columns}) + "\n")
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator(ROWS_AT_ONCE):
            file.write(json.dumps(row, default=_as_text) + "\n")
            counts[name] += 1
    return counts


def migrate_to(applied: Iterable[Migration]) -> Apps:
    """Gives the models as they were when a backup was made, so that later migrations run on it."""
    executor, wanted = MigrationExecutor(connection), sorted({*applied})
    latest = [*{app: (app, name) for app, name in wanted}.values()]
    executor.migrate(latest)
    return executor.loader.project_state(latest).apps


def replace_rows(apps: Apps, file: IO[str]) -> dict[str, int]:
    """Call in a transaction. Gives each table's count."""
    tables, quote = kept_models(apps), connection.ops.quote_name
    with connection.cursor() as cursor:
        for model in tables.values():
            cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")
        for model, fields, rows in _batches(tables, file):
            columns = ", ".join(quote(field.column) for field in fields)
            values = [
                [_for_database(f, v) for f, v in zip(fields, row, strict=True)] for row in rows
            ]
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(
                f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})", values
            )
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)
    return {name: model._base_manager.count() for name, model in tables.items()}


def _batches(
    tables: dict[str, Model], file: IO[str]
) -> Iterator[tuple[Model, list[Any], list[Any]]]:
    heading: dict[str, Any] = {}
    for is_heading, lines in groupby(map(json.loads, file), lambda line: isinstance(line, dict)):
        if is_heading:
            *_, heading = lines
            continue
        model = tables[heading["table"]]
        fields = [model._meta.get_field(name) for name in heading["columns"]]
        while rows := list(islice(lines, ROWS_AT_ONCE)):
            yield model, fields, rows


def _as_text(value: bytes | memoryview | date | UUID) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def _for_database(field: Any, value: Any) -> Any:
    # SQLite holds a NUL in text, and PostgreSQL doesn't.
    if isinstance(value, str) and connection.vendor == "postgresql":
        value = value.replace("\0", "")
    return field.get_db_prep_save(field.to_python(value), connection)
