-- One row per row of an item or user file that names no item or user, since it is a total or a placeholder.
-- The id is the file's first column. An id that the log uses is real, however it looks.
with file_rows as (
    select row_number() over () as place, #1 as id, list_value(*columns(*)) as cells from incoming.cells
),

described as (
    select
        place,
        id,
        coalesce(id, list_filter(cells, lambda cell: cell is not null)[1]) as label,
        regexp_full_match(label, incoming.total_words() || '( \(.*\))?:?|(?i:.+ total)') as is_labelled,
        -- A row of totals has only figures beside its label, while a product called Total has words too.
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
    select described.*, count(*) over (partition by described.id) as copies
    from described
    where
        (described.is_like_sum or described.is_like_gap)
        and not exists (
            select 1 from incoming.logged_ids as logged
            where logged.entity = $entity and logged.id = described.id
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
