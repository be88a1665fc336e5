-- The batch's rows of stages.requests.
select request_id, user_id, as_of, user_group, history_length
from work.requests
order by request;
