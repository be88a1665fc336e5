-- One row per candidate with content: its similarity to the content of the latest liked items.
select candidate, 1 + score as content_similarity
from batch.vector_scores;
