-- One row per user of the user files. Columns after `user_id` are the user's attributes.
create table if not exists raw.users (
    user_id varchar
);
