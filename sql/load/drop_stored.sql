-- Drops the staged events that are stored already. Only one within their span of time can match, or by id.
create or replace temporary table nearby as
select * from raw.events
where occurred_at between $first_at and $last_at
union all
select * from raw.events
semi join (
    select staged.event_id from incoming.events as staged
    where staged.event_id is not null
) using (event_id)
where occurred_at not between $first_at and $last_at;

delete from incoming.events
where position in (
        select matched.position from incoming.matched_events('incoming.events', 'nearby', true) as matched
    );
