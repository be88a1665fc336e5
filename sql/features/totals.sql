-- One row: running totals of the events, up to `last_position` of raw.events. `contacts` are events other
-- than impressions, and the first `sorted_events` rows of features.histories are in the order of users.
create or replace table features.totals as
select
    0::bigint as events,
    0::bigint as liked_events,
    0::bigint as contacts,
    0::bigint as first_contacts,
    0::bigint as ratings,
    0::bigint as real_dates,
    null::timestamp as first_at,
    null::timestamp as last_at,
    1::float as top_worth,
    0::ubigint as digest,
    0::bigint as last_position,
    0::bigint as sorted_events;
