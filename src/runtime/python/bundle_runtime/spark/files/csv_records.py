"""Splits CSV text as Spark does, for the files and options that Sail's own reader gets wrong."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator

import pyarrow

from ..options import UTF_8, Options, is_on
from . import listing

BLOCK = 1 << 20


def text_of(path: str, options: Options, size: int | None = None) -> str:
    encoding = options.get("encoding", options.get("charset", "utf-8"))
    with pyarrow.input_stream(path) as stream:
        text: str = stream.read(size).decode(encoding, errors="replace")
    return text.removeprefix("\ufeff")


class Dialect:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.separator = options.get("sep", options.get("delimiter", ",")).replace("\\t", "\t")
        self.quote, self.escape = options.get("quote", '"').strip("\0"), options.get("escape", "\\").strip("\0")
        self.comment, self.has_header = options.get("comment", "").strip("\0"), is_on(options, "header")
        self.skipped = int(options.get("skiprows", 0))
        if not self.separator:
            raise ValueError("the CSV separator is empty")

    def suits_sail(self, path: str) -> bool:
        options = self.options
        if (
            len(self.separator.encode()) > 1
            or len(self.quote.encode()) != 1
            or self.comment
            or self.skipped
            or options.get("linesep", "\n") not in ("\n", "\r\n")
            or options.get("encoding", options.get("charset", "utf-8")).lower() not in UTF_8
            or is_on(options, "ignoreLeadingWhiteSpace")
            or is_on(options, "ignoreTrailingWhiteSpace")
            or path.endswith((".gz", ".bz2", ".zst", ".lz4"))
        ):
            return False
        quote, escape, separator = (it.encode() for it in (self.quote, self.escape, self.separator))
        # Sail knows only doubled quotes, and always lets a quoted value span lines.
        doubled = re.compile(b"%s(?:[^%s\r\n]|(?<=[^%s\n]..))" % tuple(map(re.escape, (quote * 2, *[separator] * 2))))
        with open(path, "rb") as file:
            while block := file.read(BLOCK) + file.readline():
                if quote not in block:
                    continue
                if escape != quote and ((escape and escape in block) or doubled.search(block)):
                    return False
                if not is_on(options, "multiLine") and any(line.count(quote) % 2 for line in block.splitlines()):
                    return False
        return True

    def records(self, text: str) -> Iterator[tuple[list[str], str]]:
        """The fields and the text of each record, the header among them."""
        leading, trailing = (is_on(self.options, f"ignore{it}WhiteSpace") for it in ("Leading", "Trailing"))
        newline = re.escape(self.options["linesep"]) if "linesep" in self.options else r"\r\n|\n|\r"
        separator, quote, escape = map(re.escape, (self.separator, self.quote, self.escape or self.quote))
        end, same_line = f"{separator}|{newline}|\\Z", "" if is_on(self.options, "multiLine") else f"(?!{newline})"
        inside = f"(?:{escape}[{quote}{escape}]|{same_line}(?!{escape}[{quote}{escape}])[^{quote}])*"
        in_quotes = f"{' *' * leading}{quote}({inside}){quote} *" if quote else "(?!)()"
        field = re.compile(f"(?:{in_quotes}|(.*?))(?:({separator})|(?={end})(?:{newline}|\\Z))", re.DOTALL)
        escaped = re.compile(f"{escape}([{quote}{escape}])" if quote else "(?!)()")
        line = re.compile(f".*?(?:{newline}|\\Z)", re.DOTALL)
        at = 0
        for match in itertools.islice(line.finditer(text), self.skipped):
            at = match.end()
        while at < len(text):
            start, fields = at, []
            if self.comment and text.startswith(self.comment, at):
                at = next(line.finditer(text, at)).end()
                continue
            for match in field.finditer(text, at):
                plain = match[2] and (match[2].lstrip() if leading else match[2])
                plain = plain and (plain.rstrip() if trailing else plain)
                fields.append(escaped.sub(r"\1", match[1]) if plain is None else plain)
                at = match.end()
                if match[3] is None:
                    break
            record = text[start:at].removesuffix(self.options.get("linesep", "\n")).rstrip("\r")
            if record.strip(" "):
                yield fields, record

    def first(self, path: str) -> list[str]:
        return next(self.records(text_of(path, self.options, BLOCK)), ([], ""))[0]

    def rewritten(self, path: str, width: int) -> str:
        """A regular file with no header. After `width` fields come whether there were just so many, and the text."""
        copy = listing.scratch_file(".csv")
        with open(copy, "w", encoding="utf-8", newline="") as file:
            rows = itertools.islice(self.records(text_of(path, self.options)), self.has_header, None)
            csv.writer(file).writerows(
                [*(fields + [""] * width)[:width], "" if len(fields) == width else "ragged", record]
                for fields, record in rows
            )
        return copy
