-- One row per training request and item of its label window. Liked items share the list's weight equally.
create or replace table fit.labels as
select user_key as request, item_key, bool_or(liked)::float as gain, bool_or(low) as low
from fit.learnable
where in_window
group by user_key, item_key;
