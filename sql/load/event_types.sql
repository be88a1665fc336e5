-- One row per event type in the files from `$first_file` on, commonest first. An unknown type has no worth.
select
    event_type,
    events,
    raw.worth(event_type, $options::varchar, $unliked::varchar[]) as worth,
    raw.is_liked(worth, event_type, $unliked::varchar[]) as liked
from (
    select lower(event_text) as event_type, count(*) as events
    from incoming.wanted_rows
    where event_text is not null and file_number >= $first_file
    group by all
)
where not list_contains($ignored::varchar[], event_type)
order by events desc, event_type asc;
