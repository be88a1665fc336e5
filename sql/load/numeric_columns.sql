-- One row per column of the source that holds only numbers.
with verdicts as (
    select
        bool_and(
            incoming.number_of(columns(*)::varchar) is not null
            or coalesce(trim(columns(*)::varchar), '') = ''
        )
    from incoming.source
)

select name
from verdicts unpivot (is_numeric for name in (columns(*)))
where is_numeric;
