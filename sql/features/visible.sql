-- Whether a request may see an event: it is at or before the request's cursor, in a permitted split.
create or replace macro features.visible(seq, split_order, last_seq, last_split) as (
    seq <= last_seq and split_order <= last_split
);
