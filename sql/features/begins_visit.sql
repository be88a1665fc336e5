-- Whether an event at `occurred_at` begins a visit: its user has sent nothing for 30 minutes before it.
create or replace macro features.begins_visit(previous_at, occurred_at) as (
    coalesce(occurred_at > previous_at + interval 30 minute, true)
);
