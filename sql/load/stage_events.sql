-- Keeps the valid rows as events. Their position is by file, then by row.
insert into incoming.events
select
    row_number() over () as position,
    file_number,
    user_text,
    item_text,
    rating,
    occurred_at,
    event_type,
    event_id_text,
    coalesce(quantity <= 0, false) as is_return
from incoming.judged
where outcome = 'kept';

drop table incoming.judged;
