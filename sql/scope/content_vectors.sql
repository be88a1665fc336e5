-- One row per item with a content vector: the model's, or one made now for `scope.fresh_vectors`.
create or replace table scope.content_vectors as
select item_contents.item_key, vectors.vector
from features.item_contents
inner join (
    select item_id, digest, vector from model.content_vectors
    union all
    select item_id, digest, vector from scope.fresh_vectors
) as vectors using (item_id, digest)
where vectors.vector is not null
order by item_contents.item_key;
