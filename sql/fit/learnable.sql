-- One row per event that the model may learn from. `in_window` marks those of the label window.
-- Like the other relations of all events, it is a view, so training reads them from the warehouse as it goes.
create or replace view fit.learnable as
select events.* exclude (split), events.seq > history_ends.last_seq as in_window
from warehouse.features.events
inner join fit.history_ends using (user_key)
where events.split_order <= history_ends.last_split;
