-- One row per item whose terms and words are being looked up.
create or replace table run.described (item_key integer);
