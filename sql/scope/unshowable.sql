-- One row per item that the rules bar, or that is not available now.
select item_key
from scope.catalogue
where
    item_key not in (select permitted.item_key from scope.permitted)
    or $now < available_from
    or $now > available_until;
