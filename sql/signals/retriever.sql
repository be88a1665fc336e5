-- One row per candidate that the retriever knows: how far its score is below the best of its request's.
-- The retriever's channel scores only its own proposals, which leaves out most of a user's own items.
select
    candidate,
    1 as retriever_knows,
    max(score) filter (where rank is not null) over (partition by request) - score as retriever_deficit
from batch.vector_scores;
