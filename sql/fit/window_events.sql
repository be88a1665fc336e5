-- One row per event of the label window, with the time at which its visit began, and whether a list made
-- just before it could have held its item, by the model's rule.
with events as (
    select
        *,
        features.begins_visit(lag(occurred_at) over (partition by user_key order by seq), occurred_at)
            as begins_visit,
        min(seq) filter (where bought or worth <= -0.5) over (partition by user_key, item_key) as settled_seq
    from fit.learnable
    where in_window or $shop
)

select
    user_key,
    user_id,
    item_key,
    seq,
    occurred_at,
    liked,
    low,
    bought,
    worth,
    value,
    is_first_contact,
    is_first_contact
    or ($repeats and ($exclude != 'bought' or coalesce(seq <= settled_seq, true))) as is_open,
    max(occurred_at) filter (where begins_visit) over (partition by user_key order by seq) as visit_at
from events
qualify in_window;
