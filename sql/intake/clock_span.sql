-- The rows of features.clock that give the cursors of the times from `earliest` to `latest`.
select * from features.clock
where occurred_at between $earliest and $latest
union all
(
    select occurred_at, seq as last_seq from features.timeline
    where occurred_at < $earliest
    order by seq desc
    limit 1
);
