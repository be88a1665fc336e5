-- One row per item that the rules bar, or that is not available at the newest event's time.
select catalogue.item_key
from scope.catalogue
cross join features.summary
where
    catalogue.item_key not in (select permitted.item_key from scope.permitted)
    or summary.last_at < catalogue.available_from
    or summary.last_at > catalogue.available_until;
