from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, models


def update_rows(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Each row is plain values, then the id. Many times faster than Django's `bulk_update`."""
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(column)} = %s" for column in columns)
    with connection.cursor() as cursor:
        statement = f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE id = %s"
        cursor.executemany(statement, list(rows))


def release_connection() -> None:
    """Before a long wait, so that a pool's few connections serve many requests."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()
