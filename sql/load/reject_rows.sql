-- Rejects the times that only the whole log shows to be placeholders, then lists every rejected row.
-- A log may count seconds from 0.
update incoming.judged set outcome = 'rejected', reason = 'placeholder time'
where
    outcome = 'kept'
    and incoming.is_epoch(occurred_at)
    and exists (
        select 1 from incoming.judged as other
        where other.outcome = 'kept' and other.occurred_at >= '1980-01-01'
    );

delete from incoming.rows;

insert into incoming.rejected
select
    list_extract($files, file_number) as source_name,
    row_place,
    user_text,
    item_text,
    rating_text,
    time_text,
    event_type,
    reason
from incoming.judged
where outcome = 'rejected';
