-- The run's rows of stages.catalogue.
select
    item_id,
    item_key in (
        select permitted.item_key from moment.permitted
        where permitted.pool = $pool
    ) as is_permitted,
    item_code > 1 as in_catalogue,
    coalesce(available_from, if(is_listed, '-infinity', first_at), 'infinity') as from_time,
    coalesce(available_until, 'infinity') as until_time
from run.catalogue;
