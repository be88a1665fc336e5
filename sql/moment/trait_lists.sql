-- One row per item, with its trait codes in rule order. Sorting each short list spares a sort of all items.
select
    item_key, list_transform(list_sort(list([rule_index, trait_code])), lambda own: own[2]::integer) as traits
from moment.traits
group by item_key;
