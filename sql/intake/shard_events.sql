-- One row per event of a user in `intake.sharded`, with that user's shard.
select events.*, events.user_key % $shards as shard
from features.histories as events
semi join intake.sharded using (user_key);
