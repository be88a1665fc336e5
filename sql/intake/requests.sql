-- One row per request as it was asked. `as_of` is the time for the model, `shown_at` the time by which items
-- are judged available, and `rule_set` numbers its length and rules.
create or replace table intake.requests (
    request integer, request_id varchar, user_id varchar, as_of timestamp, shown_at timestamp,
    is_now boolean, rule_set integer, session_id varchar
);
