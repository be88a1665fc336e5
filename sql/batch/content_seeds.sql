-- The rows of batch.seeds for the channel `alike_by_content`. Beside `alike_by_behaviour`, it serves only the
-- requests none of whose seeds the retriever knows. `is_last_hope` says that no other channel serves them.
select
    seeds.*,
    catalogue.item_id,
    members.quotas[list_position($channel_names, 'bought_together')] = 0 as is_last_hope
from run.catalogue
inner join batch.seeds using (item_key)
inner join batch.members using (request)
where members.quotas[list_position($channel_names, 'alike_by_content')] > 0
qualify
    members.quotas[list_position($channel_names, 'alike_by_behaviour')] = 0
    or max(catalogue.item_code) over (partition by request) = 1;
