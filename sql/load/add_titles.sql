-- Stores the titles of `$titles` that are earlier than their items' stored ones.
create or replace temporary table earliest_titles as
with stored as (select * from raw.logged_titles semi join query_table($titles) using (item_id))

select item_id, min_by(title, row(titled_at, title)) as title, min(titled_at) as titled_at
from (
    select * from stored
    union all
    select * from query_table($titles)
)
group by item_id
except
select * from stored;

delete from raw.logged_titles
where item_id in (select earliest_titles.item_id from earliest_titles);

insert into raw.logged_titles select * from earliest_titles;
insert into touched select 'item' as entity, item_id from earliest_titles;
