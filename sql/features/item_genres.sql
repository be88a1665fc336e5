-- One row per item and genre. The first genre has `genre_index` 1.
create or replace table features.item_genres as
select
    entity_key as item_key,
    attribute_value as genre,
    value_index as genre_index,
    count(*) over (partition by entity_key)::integer as genre_count
from features.attributes
where entity = 'item' and attribute = (select log.genre_attribute from meta.log)
order by item_key, genre_index;
