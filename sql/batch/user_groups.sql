-- One row per request of the batch, with its number of liked items and its user's group.
select
    members.request,
    count(*) filter (where seen.liked)::integer as history_length,
    case
        when $cold_start and count(seen.item_key) = 0 then 'cold_start'
        when history_length = 0 then 'no_history'
        when count(users.user_id) = 0 then 'unseen_user'
        when history_length < $short_history then 'short_history'
        else 'warm'
    end as user_group
from batch.members
left join model.users using (user_id)
left join batch.seen using (request)
group by members.request;
