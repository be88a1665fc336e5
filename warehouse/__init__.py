"""The DuckDB file and all that reads or writes it. Nothing here knows about models."""
