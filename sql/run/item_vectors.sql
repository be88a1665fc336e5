-- One row per item that has a retriever vector: its direction as a unit `vector`, its length and its bias.
select catalogue.item_key, item_vectors.vector, item_vectors.length, item_vectors.bias
from run.catalogue
inner join model.item_vectors using (item_code)
order by catalogue.item_key;
