-- One row per event that the recall model being fitted learns from.
create or replace view fit.events as
select * from fit.learnable
where not in_window or (select choices.with_window from fit.choices);
