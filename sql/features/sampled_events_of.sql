-- The rows of `events` that are part of some sample (see samples_of): the likes of users who have several.
create or replace macro features.sampled_events_of(events) as table
    with likers as (
        select user_key from query_table(events)
        where liked
        group by user_key
        having count(*) > 1
    )

    select * from query_table(events) as likes
    semi join likers using (user_key)
    where likes.liked;
