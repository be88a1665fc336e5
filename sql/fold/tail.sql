-- One row about the stored events that are later than a new one at `$first_at`, and so change their places.
select count(*) as events, count(*) filter (where not is_impression) as contacts
from features.timeline
where occurred_at > $first_at;
