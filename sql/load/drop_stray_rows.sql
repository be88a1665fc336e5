-- Moves the rows of an item or user file that name no item or user to `incoming.stray_rows`.
-- The id is the first column. One that the log uses is real, however it looks.
create or replace table incoming.stray_rows as
with file_rows as (
    select row_number() over () as place, #1 as id, list_value(*columns(*)) as cells from incoming.cells
),

described as (
    select
        place,
        id,
        coalesce(id, list_filter(cells, lambda cell: cell is not null)[1]) as label,
        regexp_full_match(
            lower(label),
            '((grand|sub|overall)[ -]?)?totals?( \(.*\))?:?|.+ total|(sum|summe|gesamt|gesamtergebnis|totaal'
            || '|totale|total général|suma|итого|合计|总计|合計):?'
        ) as is_labelled,
        -- A sum has figures beside its label, where a product has words.
        list_filter(cells, lambda cell: regexp_matches(cell, '^\pL')) as words,
        coalesce(is_labelled, false)
        and len(list_filter(words, lambda word: not incoming.is_placeholder(word))) = 1 as is_like_sum,
        incoming.is_placeholder(id) or incoming.is_no_value(id) as is_like_gap,
        $has_title and cells[2] is null as lacks_title
    from file_rows
),

whole_file as (
    select
        max(place) filter (where not is_like_sum) as last_ordinary_place,
        bool_or(regexp_full_match(id, '\pL+') and not is_like_gap and not is_like_sum) as has_word_ids
    from described
),

suspects as (
    select
        described.*,
        count(*) over (partition by described.id) as copies
    from described
    where
        (described.is_like_sum or described.is_like_gap)
        and not exists (
            select 1 from incoming.events
            where described.id = if($entity = 'item', events.item_id, events.user_id)
        )
        and not exists (
            select 1 from incoming.stored_ids as stored
            where stored.entity = $entity and stored.id = described.id
        )
)

select suspects.place, suspects.label, suspects.is_like_sum as is_sum
from suspects
cross join whole_file
where
    case
        when suspects.is_like_sum
            then
                whole_file.last_ordinary_place is not null and (
                    suspects.place > whole_file.last_ordinary_place
                    or suspects.id is null
                    or suspects.lacks_title
                    or regexp_matches(lower(suspects.label), '^(grand|sub)')
                )
        else
            incoming.is_no_value(suspects.id)
            or suspects.copies > 1
            or not (whole_file.has_word_ids and regexp_full_match(suspects.id, '\pL+'))
    end
order by suspects.place;

create or replace table incoming.cells as
select * from incoming.cells
qualify row_number() over () not in (select stray_rows.place from incoming.stray_rows);
