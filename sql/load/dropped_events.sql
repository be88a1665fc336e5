-- One row: how many stored events the staged log lacks.
select count(*) as events
from (
    select user_id, item_id, rating, occurred_at from raw.events
    except all
    select user_id, item_id, rating, occurred_at from incoming.events
);
