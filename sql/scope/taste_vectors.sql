-- One row per item that has a taste vector.
create or replace table scope.taste_vectors as
select catalogue.item_key, taste_vectors.vector
from scope.catalogue
inner join model.taste_vectors using (item_code)
order by catalogue.item_key;
