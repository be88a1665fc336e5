-- One row per supplied id that is known only in another spelling of the same whole number.
with supplied as (select distinct columns($id_column) as id from query_table($supplied)),

known as not materialized (select columns($id_column) as id from query_table($known)),

alternatives as (
    select id, incoming.whole_id(id) || unnest(['', '.0', '.00', '.000']) as other
    from supplied
    anti join known using (id)
    where regexp_full_match(incoming.whole_id(id), '-?(0|[1-9]\d*)')
)

select alternatives.id, min(alternatives.other) as stored_id
from alternatives
semi join known on alternatives.other = known.id
anti join supplied on alternatives.other = supplied.id
group by alternatives.id;
