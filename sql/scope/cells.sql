-- One row per item of a vector index, whose table `cells` names, with its key in this warehouse.
select catalogue.item_key, cells.cell, cells.checksum
from query_table($cells) as cells
inner join scope.catalogue using (item_id);
