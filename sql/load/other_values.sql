-- One row per column that no field reads, with its commonest values in the rows that could count as liked.
-- Numbers other than -1, 0 and 1 are all -2 or 2, since only their sign tells anything.
with cells as (
    select unnest($other_columns::varchar[]) as name, unnest(other_cells) as cell
    from incoming.fields
    where
        passes and coalesce(user_text, session_text) is not null and item_text is not null
        and not coalesce(list_contains($not_liked_events::varchar[], lower(event_text)), false)
        and not coalesce(incoming.quantity_of(quantity_text) <= 0, false)
),

distinct_cells as (
    select name, cell, count(*) as copies from cells
    where cell is not null
    group by name, cell
),

counted as (
    select
        name,
        case
            when try_cast(cell as double) in (-1, 0, 1) then try_cast(cell as double)::integer::varchar
            when regexp_matches(cell, '^-\p{Sc}?\d') then '-2'
            when regexp_full_match(cell, '\(?\p{Sc}?0[.,]0+\)?') then '0'
            -- Accountants write a negative amount as (12.50), $-12.50 or 12.50-.
            when regexp_full_match(
                    regexp_replace(cell, '\p{Sc}|\pZ|\b[A-Z]{3}\b', '', 'g'),
                    '\([\d.,]+\)|[-−][\d.,]+|[\d.,]+-'
                ) and regexp_matches(cell, '[1-9]') then '-2'
            when regexp_matches(cell, '^\p{Sc}?\d') then '2'
            else left(cell, 60)
        end as kind,
        sum(copies) as row_count,
        min(cell) as example
    from distinct_cells
    group by all
)

select name, max_by({ 'kind': kind, 'example': example }, row(row_count, kind), $most_values) as found
from counted
where not incoming.is_no_value(kind) and not incoming.is_placeholder(kind)
group by name
order by name;
