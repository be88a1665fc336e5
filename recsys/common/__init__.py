"""Small things that every stage needs: array types, notices, threads, registries and optional libraries."""
