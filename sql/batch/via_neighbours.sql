-- One row per request and neighbour of its `seeds` latest liked items, at its best similarity to one of them.
-- `neighbours` names a table of `item_code`, `neighbour_code` and `score`.
create or replace macro batch.via_neighbours(neighbours, seeds) as table
    select latest.request, catalogue.item_key, max(near.score) as score
    from batch.latest_liked as latest
    inner join run.catalogue as seed using (item_key)
    inner join query_table(neighbours) as near using (item_code)
    inner join run.catalogue on near.neighbour_code = catalogue.item_code
    where latest.recency <= seeds
    group by latest.request, catalogue.item_key;
