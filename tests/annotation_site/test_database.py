import re
import sqlite3
from contextlib import closing

from tests.site import Site, empty_database


def contents(path):
    """Each table's columns and constraints in any order, its indexes, and its number of rows."""
    with closing(sqlite3.connect(path)) as database:
        found = {"applied": set(database.execute("SELECT app, name FROM django_migrations"))}
        for kind, name, sql in database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL"):
            if kind != "table":
                # A renamed model's own indexes keep the names that Django made up for them.
                found[re.sub(r'"\w+_[0-9a-f]{8}"', "", sql)] = kind
            elif name != "sqlite_sequence":
                parts = re.split(r', (?="|CONSTRAINT)', sql.partition("(")[2][:-1])
                found[name] = sorted(parts), database.execute(f"SELECT COUNT(*) FROM {name}").fetchone()
        return found


def test_a_first_start_makes_the_database_that_the_migrations_would(tmp_path):
    site = Site(tmp_path / "site")
    site.starts_with_tables = False
    site.run("shell", "-c", "pass")
    (tmp_path / "migrated").write_bytes(empty_database())
    assert contents(site.database) == contents(tmp_path / "migrated")
