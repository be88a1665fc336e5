-- One row: the share of the events in `intake.learned_sample` that the warehouse holds.
with sampled as (
    select distinct users.user_key, items.item_key, learned_sample.occurred_at
    from intake.learned_sample
    inner join features.users using (user_id)
    inner join features.items using (item_id)
)

select count(*) / greatest((select count(*) from (select distinct * from intake.learned_sample)), 1) as share
from sampled
semi join features.histories using (user_key, item_key, occurred_at);
