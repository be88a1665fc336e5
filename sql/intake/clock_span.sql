-- The rows of features.clock that give the cursors of the times from `earliest` to `latest`.
select * from features.clock
where occurred_at between $earliest and $latest
union all
(
    select * from features.clock
    where occurred_at < $earliest
    order by occurred_at desc
    limit 1
);
