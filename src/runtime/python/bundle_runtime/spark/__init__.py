"""Makes an open-source Spark engine behave like Databricks: lasting three-part tables, `/Volumes` and Delta."""
