-- The rows of features.timeline that the trending windows of the requests in `intake.sharded` can reach.
with earliest as (
    select coalesce(max(votes), 0) as votes from features.timeline
    where seq = (select min(sharded.last_seq) from intake.sharded)
)

select * from features.timeline
where votes >= (select earliest.votes from earliest) - 2 * list_max($recall_windows);
