"""Writes that cannot wait for the DuckDB file's lock: how they are accepted, kept and folded in."""
