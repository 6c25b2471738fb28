"""Rewrites Databricks SQL into what the engine takes. It reads tokens, and leaves the parsing to the engine."""
