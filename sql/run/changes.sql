-- One row per time at which an item appears or expires, in order.
select changed_at
from (
    select unnest([available_from, available_until, if(is_listed, null, first_at)]) as changed_at
    from run.catalogue
)
where changed_at is not null
order by changed_at;
