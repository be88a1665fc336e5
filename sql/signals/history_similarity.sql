-- One row per candidate with a history: its retriever vector's similarity to those of the latest liked items.
with similarities as (
    select candidates.candidate, latest.recency, list_dot_product(own.vector, past.vector) as similarity
    from batch.candidates
    inner join batch.latest_liked as latest using (request)
    left join run.item_vectors as own on candidates.item_key = own.item_key
    left join run.item_vectors as past on latest.item_key = past.item_key
),

coverage as (
    select request, avg((item_code > 1)::integer) as history_vector_coverage
    from batch.latest_liked
    inner join run.catalogue using (item_key)
    group by request
),

summaries as (
    select
        candidate,
        features.exact_sum(similarity) / count(similarity) as mean_similarity,
        max(similarity) as max_similarity,
        max(similarity) filter (where recency = 1) as latest_similarity
    from similarities
    group by candidate
)

select summaries.*, coverage.history_vector_coverage
from summaries
inner join batch.candidates using (candidate)
inner join coverage using (request);
