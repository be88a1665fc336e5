-- One row: how many values of one file are numbers and how many are not, with an example of those.
select
    count(amount) as numbers,
    count(*) filter (where amount is null) as unread,
    min(value_text) filter (where amount is null) as example
from incoming.wanted_rows
where
    file_number = $file_number
    and not incoming.is_no_value(value_text)
    and not incoming.is_placeholder(value_text);
