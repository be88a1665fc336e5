-- One row per request, channel and proposed item. `add_channel` fills it.
create or replace table work.recall (
    request integer, item_key integer, score float, rank integer, channel_index integer
);
