-- One row per row of `incoming.rows`, parsed, with its outcome: filtered, ignored, kept, or rejected with
-- a reason.
with sessions as (
    select
        * replace (
            if(list_contains($missing_sessions::varchar[], session_text), null, session_text) as session_text
        )
    from incoming.rows
),

parsed as (
    select
        * replace (
            case
                when incoming.is_no_value(title_text) then null
                when title_text not in ('NA', 'nan', 'none', 'Null', 'NONE') then title_text
            end as title_text,
            if(
                user_text is null or list_contains($missing_users::varchar[], user_text),
                coalesce(raw.visitor_id(session_text), user_text),
                user_text
            ) as user_text
        ),
        incoming.number_of(rating_text) as rating,
        incoming.quantity_of(quantity_text) as quantity,
        lower(event_text) as event_type,
        case
            when $time_format::varchar is null then incoming.time_of(time_text, $date_order::varchar)
            when $time_format::varchar = 'seconds'
                then try(make_timestamp((try_cast(time_text as double) * 1e6)::bigint))
            when contains($time_format::varchar, '%Z')
                then try_strptime(
                        incoming.with_offset(time_text), coalesce($time_format::varchar, '%Y')
                    )::timestamp
            else try_strptime(time_text, coalesce($time_format::varchar, '%Y'))::timestamp
        end as occurred_at
    from sessions
),

-- A rating that could not be read is passed on as NaN, since null would mean that there is none.
ruled as (
    select
        *,
        raw.verdict(
            if(rating_text is null, null, coalesce(rating, 'nan')), event_type,
            $rating_min::double, $rating_max::double, $ignored_events::varchar[], true
        ) as verdict
    from parsed
)

select
    *,
    case
        when user_text is null or list_contains($missing_users::varchar[], user_text) then 'missing user'
        when item_text is null or list_contains($missing_items::varchar[], item_text) then 'missing item'
        when greatest(length(user_text), length(item_text)) > $max_id_length
            then 'id of over ' || $max_id_length || ' characters'
        when
            (contains(user_text, 'E+') and regexp_full_match(user_text, '(session:)?\d[.,]\d+E\+\d+'))
            or (contains(item_text, 'E+') and regexp_full_match(item_text, '\d[.,]\d+E\+\d+'))
            then 'id rounded by a spreadsheet'
        when time_text is null then 'missing time'
        when occurred_at is null and incoming.with_offset(time_text) is null then 'ambiguous time zone'
        when occurred_at::date = '1900-01-01' or ($has_real_dates and incoming.is_epoch(occurred_at))
            then 'placeholder time'
        when occurred_at is null or occurred_at < '1900-01-01'::timestamp then 'unreadable time'
        -- A local time without its zone can be up to 14 hours ahead of UTC.
        when occurred_at > timezone('UTC', current_timestamp) + interval 14 hour then 'time in the future'
        when rating_text is null and $needs_rating then 'missing rating'
        when verdict is not null then verdict
        when event_type is null and $has_types then 'missing event type'
        when quantity_text is not null and quantity is null then 'unreadable quantity'
    end as reason,
    case
        when not passes then 'filtered'
        when verdict = 'ignored' or (quantity <= 0 and $returns::varchar = 'ignore') then 'ignored'
        when reason is not null then 'rejected'
        else 'kept'
    end as outcome
from ruled;
