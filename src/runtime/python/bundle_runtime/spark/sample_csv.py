"""Rewrites a CSV sample, as a person or a spreadsheet saved it, in the one form that the engine is then given."""

from __future__ import annotations

import csv
import re
from pathlib import Path

DECIMAL_COMMA = re.compile(r"-?\d+(,\d+)?")


def separator(file: str, header: str) -> str:
    bare = re.sub(r'"[^"]*"', "", header)
    found = [it for it in ",;\t|" if it in bare]
    if len(found) > 1:
        raise ValueError(
            f"the header of the sample `{file}` has both {found[0]!r} and {found[1]!r}, so its separator is unclear; "
            "put the column names in double quotes"
        )
    return found[0] if found else ","


def tidy(file: str, copy: Path) -> None:
    csv.field_size_limit(1 << 30)
    with open(file, encoding="utf-8-sig", newline="") as text:
        head = next((line for line in text if line.strip(",;| \t\r\n") and not line.startswith("sep=")), "")
        delimiter = "\t" if file.lower().endswith(".tsv") else separator(file, head)
        text.seek(0)
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=f"{delimiter} " in head)
        numbered = [(reader.line_num, row) for row in reader if "".join(row).strip()]
    if numbered and numbered[0][1][0].startswith("sep="):
        del numbered[0]
    if not numbered:
        raise ValueError(f"the sample `{file}` is empty; it needs at least a header")

    (first, header), rows = numbered[0], [row for _, row in numbered[1:]]
    names = [name.strip() for name in header]
    while not names[-1]:
        names.pop()
    misfit = next((it for it in numbered if len(it[1]) < len(names) or "".join(it[1][len(names) :]).strip()), None)
    is_title = len(names) == 1 and len(rows) > 1 and any(all(it in row[0] for row in rows[-2:]) for it in ";\t|")
    if misfit or is_title or not all(names):
        cause = f"line {misfit[0]} has {len(misfit[1])} fields" if misfit else "it does not name every column"
        raise ValueError(
            f"in the sample `{file}`, line {first} is taken for the header of {len(names)} columns, but {cause}"
        )

    # Where a semicolon separates the fields, the comma is the decimal mark.
    for at in range(len(names) if delimiter == ";" else 0):
        if all(not row[at] or DECIMAL_COMMA.fullmatch(row[at]) for row in rows):
            for row in rows:
                row[at] = row[at].replace(",", ".")
    copy.parent.mkdir(parents=True, exist_ok=True)
    with open(copy, "w", encoding="utf-8", newline="") as out:
        csv.writer(out, lineterminator="\n").writerows([names, *(row[: len(names)] for row in rows)])
