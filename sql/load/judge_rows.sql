-- Parses each row, and gives it an outcome: filtered, ignored, rejected (with a reason) or kept.
create or replace table incoming.judged as
with parsed as (
    select
        * replace (
            case
                when incoming.is_no_value(title_text) then null
                when title_text not in ('NA', 'nan', 'none', 'Null', 'NONE') then title_text
            end as title_text
        ),
        incoming.number_of(rating_text) as rating,
        -- A quantity of 1,000 is a thousand.
        coalesce(incoming.number_of(quantity_text), incoming.number_of(replace(quantity_text, ',', '')))
            as quantity,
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
    from incoming.rows
)

select
    *,
    case
        when user_text is null or list_contains($missing_users::varchar[], user_text) then 'missing user'
        when item_text is null or list_contains($missing_items::varchar[], item_text) then 'missing item'
        when greatest(length(user_text), length(item_text)) > $max_id_length
            then 'id of over ' || $max_id_length || ' characters'
        when
            (contains(user_text, 'E+') and regexp_full_match(user_text, '\d[.,]\d+E\+\d+'))
            or (contains(item_text, 'E+') and regexp_full_match(item_text, '\d[.,]\d+E\+\d+'))
            then 'id rounded by a spreadsheet'
        when time_text is null then 'missing time'
        when occurred_at is null and incoming.with_offset(time_text) is null then 'ambiguous time zone'
        when occurred_at::date = '1900-01-01' then 'placeholder time'
        when occurred_at is null or occurred_at < '1900-01-01'::timestamp then 'unreadable time'
        -- A local time without its zone can be up to 14 hours ahead of UTC.
        when occurred_at > timezone('UTC', current_timestamp) + interval 14 hour then 'time in the future'
        when rating_text is null and $needs_rating then 'missing rating'
        when rating_text is not null and rating is null then 'unreadable rating'
        when rating not between $rating_min::double and $rating_max::double then 'rating outside the scale'
        when event_type is null and $has_types then 'missing event type'
        when quantity_text is not null and quantity is null then 'unreadable quantity'
    end as reason,
    case
        when not passes then 'filtered'
        when list_contains($ignored_events::varchar[], event_type) then 'ignored'
        when quantity <= 0 and $returns::varchar = 'ignore' then 'ignored'
        when reason is not null then 'rejected'
        else 'kept'
    end as outcome
from parsed;

-- A log may count seconds from 0, but among real dates the start of 1970 stands for a missing time.
update incoming.judged set outcome = 'rejected', reason = 'placeholder time'
where
    outcome = 'kept'
    and occurred_at between '1969-12-31' and '1970-01-02'
    and ($has_real_dates or exists (
        select 1 from incoming.judged as other
        where other.outcome = 'kept' and other.occurred_at >= '1980-01-01'
    ));

delete from incoming.rows;

insert into incoming.rejected
select
    list_extract($files, file_number) as source_name,
    row_place,
    user_text,
    item_text,
    rating_text,
    time_text,
    event_type,
    reason
from incoming.judged
where outcome = 'rejected';
