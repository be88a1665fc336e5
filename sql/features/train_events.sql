-- One row per event of the train split.
create or replace view features.train_events as
select * from features.events
where split_order = 1;
