-- Turns the words for a missing value in an item or user file into nulls. Ids are judged on their own.
create or replace table incoming.cells as
select
    case
        when alias(columns(*)) = $id_column then columns(*)
        when $id_column = 'item_id'
            and list_contains($fixed, alias(columns(*)))
            and columns(*) in ('NA', 'None')
            then null
        when not incoming.is_null_word(columns(*)) then columns(*)
    end
from incoming.cells;
