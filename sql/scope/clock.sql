-- The rows of features.clock that give the cursors from `earliest` to `latest`, and the newest one.
create or replace table scope.clock as
select * from features.clock
where occurred_at between $earliest::timestamp and $latest::timestamp
union
(
    select * from features.clock
    where occurred_at < $earliest::timestamp
    order by occurred_at desc
    limit 1
)
union
select last_at as occurred_at, events::integer as last_seq from features.summary;
