-- One row per served list that is being folded. It has the columns of live.lists.
create or replace table incoming.shown (
    recommendation_id varchar, shown_at timestamp, user_id varchar, session_id varchar, scenario varchar,
    variant varchar, experiment varchar, share double, is_control boolean, model varchar, first_rank integer,
    item_ids varchar[], sources varchar[]
);
