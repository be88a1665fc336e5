-- One row per event that the model may learn from. `in_window` marks those of the label window.
-- Like the other relations of all events, it is a view, so training reads them from the warehouse as it goes.
create or replace view fit.learnable as
select
    events.* exclude (first_contact_seq, others_before),
    history_ends.user_id,
    items.item_id,
    events.seq = events.first_contact_seq as is_first_contact,
    events.seq > history_ends.last_seq as in_window
from warehouse.features.histories as events
inner join fit.history_ends using (user_key)
inner join warehouse.features.items using (item_key)
where events.worth != 0 and events.seq <= history_ends.learned_seq;
