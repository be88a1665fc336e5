-- One row per request, item and channel that scores it. It unites the channels that the batch uses, and
-- `part` is the channel's index.
create or replace table batch.proposals (request integer, item_key integer, score float, part integer);
