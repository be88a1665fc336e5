-- The rows of features.debuts, as they would be without the hidden events.
with postponed as (select item_key from features.debuts semi join run.hidden on debuts.first_seq = hidden.seq)

select * from features.debuts
anti join postponed using (item_key)
union all
select item_key, min(seq) as first_seq, min(occurred_at) as first_at, min(votes) as first_vote
from features.timeline
semi join postponed using (item_key)
anti join run.hidden using (seq)
where not is_impression
group by item_key;
