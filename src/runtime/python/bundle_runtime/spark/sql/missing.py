"""Statements that the engine lacks, which would otherwise fail in its parser."""

from __future__ import annotations

import re

from .. import limits, session

REBUILD = "use `CREATE OR REPLACE TABLE ... AS SELECT`"
# The statement's shape, its name, and the way out.
EVERYWHERE = [
    (r"COPY INTO ", "`COPY INTO`", "`INSERT INTO ... SELECT * FROM read_files(...)` loads every file, each time"),
    (r"TRUNCATE TABLE \S+ PARTITION ", "`TRUNCATE ... PARTITION`", "Delta refuses it too, so use `DELETE ... WHERE`"),
    (r"ALTER TABLE \S+ RENAME COLUMN ", "`ALTER TABLE ... RENAME COLUMN`", REBUILD),
    (r"ALTER TABLE \S+ (DROP|REPLACE) COLUMNS? ", "`ALTER TABLE ... DROP COLUMN` or `REPLACE COLUMNS`", REBUILD),
    (r"CONVERT TO DELTA ", "`CONVERT TO DELTA`", 'read the files and write them with `format("delta")`'),
    (r"UNDROP ", "`UNDROP`", "run the task that makes the table"),
    (r"CREATE (OR REPLACE )?FUNCTION ", "`CREATE FUNCTION`", "use `spark.udf.register` in the task that calls it"),
]
ON_SAIL = [
    (
        r"CREATE (OR REPLACE )?TEMP(ORARY)? FUNCTION ",
        "on Sail, `CREATE TEMPORARY FUNCTION`",
        f"use `spark.udf.register`, or {limits.USE_SPARK}",
    ),
    (
        r"DECLARE |SET VAR(IABLE)? |EXECUTE IMMEDIATE |BEGIN ",
        "on Sail, SQL scripting (`DECLARE VARIABLE`, `SET VAR`, `EXECUTE IMMEDIATE`, `BEGIN`)",
        f"use a `:name` parameter or Python, or {limits.USE_SPARK}",
    ),
]


def check(shape: str) -> None:
    for pattern, feature, way_out in EVERYWHERE + ON_SAIL * session.server()["is_sail"]:
        if re.match(pattern, shape):
            limits.refuse(feature, way_out)
