-- One row per centre item and each of its most frequent context items: how many users have it in the window.
-- An event meets a fixed number of others, so a heavy user costs no more per event than any other.
with forward as (
    select centres.item_code, contexts.item_code as context_code, count(distinct centres.user_key) as times
    from fit.liked_sequences as centres
    cross join range(1, $cooccurrence_window + 1) as steps (step)
    inner join fit.liked_sequences as contexts
        on centres.user_key = contexts.user_key and centres.place + steps.step = contexts.place
    where
        centres.item_code != contexts.item_code
        and coalesce(epoch(centres.occurred_at - contexts.occurred_at) <= $cooccurrence_window_seconds, true)
    group by all
)

select item_code, context_code, sum(times)::integer as total
from (
    select item_code, context_code, times from forward
    union all
    select context_code as item_code, item_code as context_code, times from forward
)
group by item_code, context_code
qualify row_number() over (partition by item_code order by total desc, context_code asc) <= $cooccurrence_keep
order by item_code, context_code;
