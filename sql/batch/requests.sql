-- One row per request of the batch, with its user group.
-- A channel that reads a chart must go `excluded_items` places beyond its quota to be sure of filling it.
with likes as (
    select request, count(*) filter (where liked) as liked_items from batch.seen
    group by request
),

exclusions as (
    select request, count(*) as excluded_items from batch.excluded
    group by request
)

select
    members.*,
    coalesce(likes.liked_items, 0)::integer as history_length,
    coalesce(exclusions.excluded_items, 0) as excluded_items,
    case
        when $cold_start and likes.request is null then 'cold_start'
        when history_length = 0 then 'no_history'
        when users.user_id is null then 'unseen_user'
        when history_length < $short_history then 'short_history'
        else 'warm'
    end as user_group
from batch.members
left join likes using (request)
left join exclusions using (request)
left join model.users using (user_id);
