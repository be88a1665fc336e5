-- One row: the share of the latest votes, a tenth of the log's but 10,000 at most, that came after `$cut` and
-- are on items that the model has not learned.
select coalesce(avg((timeline.occurred_at > $cut and known.item_id is null)::integer), 0) as share
from features.timeline
inner join features.items using (item_key)
left join model.items as known using (item_id)
where timeline.is_vote
    and timeline.seq > (select events - least(events // 10 + 1, 10000) from features.totals);
