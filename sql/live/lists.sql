-- One row per list that a server has given out. A visitor with only a session is the user `session:ID`.
-- `experiment` stands for one way of splitting a scenario's users, of which the variant gets `share`.
create table if not exists live.lists (
    recommendation_id varchar not null,
    shown_at timestamp not null,
    user_id varchar,
    session_id varchar,
    scenario varchar,
    variant varchar,
    experiment varchar,
    share double,
    is_control boolean,
    model varchar,
    first_rank integer,
    item_ids varchar[],
    sources varchar[]
);
