-- One row per id of a load's rows that may stand for a missing one.
select id
from (select distinct unnest([user_text, item_text, session_text]) as id from incoming.wanted_rows)
where incoming.may_be_no_value(id) or id = '0';
