-- One row per item that a user has met: its first event, and the log's votes up to it.
create or replace table features.debuts (
    item_key integer, first_seq integer, first_at timestamp, first_vote integer
);
