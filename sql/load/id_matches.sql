-- One row: a staged item or user file, how many of its ids the log has, and examples from both.
with listed as (select #1 as id from query_table($staged)),

counts as (
    select count(listed.id) as ids, count(logged.id) as logged_ids, min(listed.id, $most) as examples
    from listed
    left join incoming.logged_ids as logged on listed.id = logged.id
)

select
    files.*,
    counts.*,
    (select min(logged.id, $most) from incoming.logged_ids as logged) as logged_examples
from incoming.entity_files as files
cross join counts
where files.staged = $staged;
