-- One row per user who is to be erased, or who may have been erased during a training. Python supplies it.
create or replace table incoming.named_users (user_id varchar);
