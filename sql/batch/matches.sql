-- One row per request and item that the search of a vector channel found. `channel_index` names the channel.
create or replace table batch.matches (request integer, item_key integer, score float, channel_index integer);
