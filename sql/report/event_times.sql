-- One row per sixtieth of the log's span that has events.
with span as (
    select first_at, (epoch_us(last_at) - epoch_us(first_at)) // 60 + 1 as width
    from features.summary
)

select
    span.first_at
    + to_microseconds(
        (epoch_us(timeline.occurred_at) - epoch_us(span.first_at)) // span.width * span.width
    ) as start,
    count(*) as events
from features.timeline
cross join span
group by start
order by start;
