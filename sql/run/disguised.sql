-- One row per item that is treated as if nobody had met it. There are none but in the ranker's lists.
create or replace table run.disguised (item_key integer);
