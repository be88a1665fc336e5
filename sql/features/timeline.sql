-- One row per event in the order of the whole log, with the three different items its user met just before.
-- Counts that users share are made of votes, so that no user can outweigh the others. `votes` counts those
-- so far. While other users send 16,384 events, a user has one vote for an item, one against it and
-- one purchase. While they send 256, a user has 32 votes in all. An impression counts for none of this.
create or replace table features.timeline (
    seq integer, item_key integer, liked boolean, bought boolean, is_impression boolean,
    occurred_at timestamp, previous_key_1 integer, previous_key_2 integer, previous_key_3 integer,
    is_vote boolean, votes integer
);
