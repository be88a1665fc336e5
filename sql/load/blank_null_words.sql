-- Turns the words for a missing value in an item or user file into nulls. Ids are judged on their own.
-- In an item's title and dates, NA, None and MySQL's zero date are missing values too.
create or replace table incoming.cells as
select
    case
        when alias(columns(*)) = $id_column then columns(*)
        when $id_column = 'item_id'
            and list_contains($fixed, alias(columns(*)))
            and regexp_full_match(columns(*), 'NA|None|0000-00-00([ T]00:00(:00)?[.0Z]*)?')
            then null
        when not incoming.is_null_word(columns(*)) then columns(*)
    end
from incoming.cells;
