-- One row per learnable event, with its item's code, and whether the sequence retriever predicts it.
create or replace view fit.coded_events as
with codes as (
    select items.item_key, known.item_code
    from warehouse.features.items
    inner join model.items as known using (item_id)
)

select
    events.*,
    coalesce(codes.item_code, 1) as item_code,
    codes.item_code is not null
    and (events.is_first_contact or (select choices.repeats from fit.choices))
    and hash(events.seq) / 2 ** 64 <= coalesce(target_shares.share, 1) as is_target
from fit.learnable as events
left join codes using (item_key)
left join fit.target_shares using (user_key, in_window);
