-- One row per request and stored event that it sees by its session, with the columns of batch.own_events.
select
    request,
    events.item_key,
    events.seq,
    events.occurred_at,
    events.rating,
    events.liked,
    events.worth,
    events.value,
    false as in_cart
from features.session_events_of('intake.located') as events
inner join intake.located using (request)
anti join run.hidden using (seq)
where events.seq <= located.own_last_seq;
