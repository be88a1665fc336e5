-- Adds the staged events that matched no stored one, with their titles and rejected rows.
insert into raw.events by name
select
    staged.* exclude (file_number, position),
    staged.position + (select coalesce(max(stored.position), 0) from raw.events as stored) as position
from incoming.events as staged
anti join incoming.matched_events('incoming.events', 'raw.events', true) using (position)
order by staged.position;

create or replace table raw.logged_titles as
select item_id, min_by(title, row(titled_at, title)) as title, min(titled_at) as titled_at
from (
    select * from raw.logged_titles
    union all
    select * from incoming.titles
)
group by item_id;

insert into raw.rejected_events
select * from incoming.rejected
except
select * from raw.rejected_events;
