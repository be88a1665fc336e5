-- One row that changes when an item is added or its content changes, and so its vectors do.
select (select count(*) from features.items) as items, bit_xor(hash(item_key, digest)) as digest
from features.item_contents;
