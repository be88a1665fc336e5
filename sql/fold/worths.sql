-- Gives each type its worth. One that was liked and is now ignored has lost its entry in the options.
update raw.event_types set
    worth = coalesce(raw.worth(event_type, log.options, log.unliked_events), 1),
    is_purchase = coalesce(raw.usual_worth(event_type) = 1, false)
from meta.log;

update raw.event_types set liked = raw.is_liked(worth, event_type, log.unliked_events) from meta.log;
