"""Reader and writer options, and those that would change a result but that Sail passes over."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from . import limits

Options = dict[str, str]

# Each with the values that ask for what Sail does anyway. Spark itself ignores an option that it does not know.
Unheeded = dict[str, tuple[str, ...]]
ANY_READ: Unheeded = {"badRecordsPath": (), "ignoreCorruptFiles": ("false",), "rescuedDataColumn": ()}
DATES: Unheeded = {"locale": ("en-us", "en"), "timeZone": ("utc",)}
LENIENT_JSON = (
    "allowComments", "allowUnquotedFieldNames", "allowNumericLeadingZeros", "allowUnquotedControlChars",
    "allowBackslashEscapingAnyCharacter", "prefersDecimal", "inferTimestamp",
)  # fmt: skip
UTF_8 = ("utf-8", "utf8")
REBASE: Unheeded = {"datetimeRebaseMode": ("corrected", "exception"), "int96RebaseMode": ("corrected", "exception")}
READ: dict[str, Unheeded] = {
    "csv": {
        **DATES,
        "emptyValue": ("",),
        "nanValue": ("nan",),
        "positiveInf": ("inf",),
        "negativeInf": ("-inf",),
        "enforceSchema": ("true",),
        "mergeSchema": ("false",),
        "charToEscapeQuoteEscaping": ("\\",),
        "unescapedQuoteHandling": ("stop_at_delimiter",),
        "singleVariantColumn": (),
    },
    "json": {**DATES, **dict.fromkeys(LENIENT_JSON, ("false",)), "singleVariantColumn": ()},
    "parquet": REBASE,
    "text": {"encoding": UTF_8},
}
ANY_TEXT_WRITE: Unheeded = {**DATES, "encoding": UTF_8, "charset": UTF_8}
WRITE: dict[str, Unheeded] = {
    "csv": {
        **ANY_TEXT_WRITE,
        "lineSep": ("\n",),
        "quoteAll": ("false",),
        "escapeQuotes": ("true",),
        "emptyValue": ("",),
        "charToEscapeQuoteEscaping": ("\\",),
    },
    "json": {**ANY_TEXT_WRITE, "lineSep": ("\n",), "ignoreNullFields": ("true",), "pretty": ("false",)},
    "text": ANY_TEXT_WRITE,
    "parquet": REBASE,
}
PATTERNS = {"date": "dateformat", "timestamp": "timestampformat", "timestamp_ntz": "timestampntzformat"}


def lowered(*given: Mapping[str, Any]) -> Options:
    """Spark takes the names in any case."""
    return {
        name.lower(): str(value).lower() if isinstance(value, bool) else str(value)
        for options in given
        for name, value in options.items()
        if value is not None
    }


def is_on(options: Options, name: str, default: bool = False) -> bool:
    return options.get(name.lower(), str(default)).lower() == "true"


def check(options: Options, unheeded: Unheeded, use: str) -> None:
    for name, harmless in unheeded.items():
        value = options.get(name.lower())
        if value is not None and value.lower() not in harmless:
            is_databricks_only = name in ("badRecordsPath", "rescuedDataColumn")
            way_out = limits.SKIP if is_databricks_only else limits.USE_SPARK
            limits.refuse(f"the option `{name}={value}` of {use}", f"leave it out, or {way_out}")
