-- The rows of `run.index_cells` whose items this warehouse has, with their keys.
select catalogue.item_key, index_cells.cell, index_cells.checksum
from run.index_cells
inner join run.catalogue using (item_id);
