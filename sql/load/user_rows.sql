-- One row: whether the stored log or any run mentions a user.
select $user_id in (
    select user_id from features.users
    union all
    select user_id from stages.requests
    union all
    select user_id from raw.rejected_events
    where user_id is not null
) as is_mentioned;
