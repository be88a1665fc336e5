-- Events whose rating lies outside the log's scale.
create or replace view checks.ratings_out_of_range as
select events.*
from raw.events
cross join meta.log
where events.rating not between log.rating_min and log.rating_max;
