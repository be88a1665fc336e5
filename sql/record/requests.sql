-- The batch's rows of stages.requests.
select request_id, user_id, as_of, user_group, history_length, shown_at
from batch.members
inner join batch.user_groups using (request)
order by request;
