-- One row per user and item that they liked, or in a `$shop` bought, in their first such visit after `$cut`.
-- What a served list led to is left out, since it would favour the model that made the list.
with steps as (
    select *, features.begins_visit(lag(occurred_at) over own, occurred_at) as begins_visit
    from features.histories
    semi join (
        select later.user_key from features.histories as later
        where later.occurred_at > $cut
    ) using (user_key)
    where worth != 0
    window own as (partition by user_key order by seq)
),

visits as (
    select
        *, max(occurred_at) filter (where begins_visit) over (partition by user_key order by seq) as began_at
    from steps
    qualify began_at > $cut
),

wanted as (
    select user_id, item_id, visits.began_at
    from visits
    inner join features.users using (user_key)
    inner join features.items using (item_key)
    anti join live.outcomes using (user_id, item_id, occurred_at)
    where visits.liked and (visits.bought or not $shop)
    qualify visits.began_at = min(visits.began_at) over (partition by user_id)
)

select distinct user_id as request_id, user_id, began_at - interval 1 microsecond as as_of, item_id
from wanted
qualify dense_rank() over (order by md5(user_id)) <= 4000
order by all;
