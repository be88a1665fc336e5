-- One row per user of the user table or the log. `user_key` numbers them as they arrive, and only a rebuild
-- changes it. `is_session` marks one that stands for the anonymous events of a session.
create or replace table features.users (
    user_key integer, user_id varchar, event_count integer, is_session boolean
);
