-- One row per item that has a retriever vector.
create or replace table scope.item_vectors as
select catalogue.item_key, item_vectors.vector
from scope.catalogue
inner join model.item_vectors using (item_code)
order by catalogue.item_key;
