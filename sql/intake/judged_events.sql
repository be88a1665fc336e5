-- One row per event of `intake.events` that is neither ignored nor an impression: its worth, whether it is
-- liked or in the request's cart, and its fault, if it has one.
with rules as (
    select
        log.*,
        coalesce(log.options ->> '$.ignored_events[*]', []) as ignored,
        list_distinct(
            list_concat(
                summary.event_types, ignored, log.options ->> '$.liked_events[*]', log.unliked_events,
                json_keys(log.options, '$.event_worth')
            )
        ) as named,
        if(summary.has_funnel, least(0.5, summary.top_worth), summary.top_worth) as bare_worth
    from meta.log
    cross join features.summary
),

kinds as (
    select
        given.event_type,
        raw.worth(lower(given.event_type), rules.options, rules.unliked_events) as type_worth
    from (select distinct event_type from intake.events) as given
    cross join rules
    where len(rules.named) > 0
),

judged as (
    select
        events.*,
        raw.rated_worth(coalesce(kinds.type_worth, bare_worth), rating, liked_from, low_to) as worth,
        raw.is_liked(worth, lower(event_type), unliked_events) as liked,
        event_type is null or worth >= 0.5 as in_cart,
        raw.verdict(rating, lower(event_type), rating_min, rating_max, ignored, kinds.type_worth is not null)
            as verdict,
        case verdict
            when 'unreadable rating' then 'a rating that is no number. Use None for no rating'
            when 'rating outside the scale'
                then format('the rating {:g}, outside the scale {:g} to {:g}', rating, rating_min, rating_max)
            when 'unmapped event type' then 'the type ' || event_type || if(
                    len(named) = 0,
                    ', but the log has no event types. Leave the type out',
                    format(', which is no usual name and none of {}', list_sort(named))
                )
        end as fault
    from intake.events
    left join kinds using (event_type)
    cross join rules
)

select * exclude (verdict) from judged
where verdict is distinct from 'ignored' and (worth != 0 or fault is not null);
