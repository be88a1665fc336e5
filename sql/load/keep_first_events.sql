-- Takes back the appends that followed the first `$events` stored events. It is for a private copy.
delete from raw.events
where position > (
        select max(earliest.position) from (
            select stored.position from raw.events as stored
            order by stored.position
            limit $events
        ) as earliest
    );
