-- One row per event that the recall model being fitted learns from.
create or replace table fit.events as
select * from fit.learnable
where $with_window or not in_window;
