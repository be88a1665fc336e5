-- The rows of features.timeline that the trending windows of the requests in `scope.sharded` can reach.
select * from features.timeline
where seq > (select min(sharded.last_seq) from scope.sharded) - 2 * list_max($recall_windows);
