-- Stages the movies of MovieLens-100K, whose genres are a column of flags each.
create or replace table incoming.cells as
with flagged as (
    select item_id, title, list_value(*columns(lambda name: list_contains($genres, name))) as flags
    from incoming.source
)

select
    item_id,
    title,
    array_to_string(list_where($genres, list_transform(flags, lambda flag: flag = '1')), '|') as genres
from flagged;
