-- One row per liked event of a known item, with its place among its user's, counted from the last.
select
    events.user_key,
    known.item_code,
    events.occurred_at,
    row_number() over (partition by events.user_key order by events.seq desc) as place
from fit.events
inner join model.items as known using (item_id)
where events.liked;
