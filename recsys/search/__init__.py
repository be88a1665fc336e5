"""Inner-product search of vectors, exact and indexed. Nothing here knows about requests or rules."""
