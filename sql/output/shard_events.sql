-- One row per event of a user in `scope.sharded`, with that user's shard.
select events.*, events.user_key % $shards as shard
from features.events
semi join scope.sharded using (user_key);
