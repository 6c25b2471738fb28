"""Plain files on Sail, which passes over many of Spark's options."""
