-- One row per step from one item to another that a user took within the longest window before the batch.
-- A step leads from each of the three items before a vote to the voted item, and back at half the weight.
with steps as (
    select
        votes,
        seq,
        item_key,
        unnest([previous_key_1, previous_key_2, previous_key_3]) as previous_key,
        unnest([6, 4, 2]) as weight
    from features.timeline
    anti join run.hidden using (seq)
    where is_vote and votes > $min_vote - list_max($recall_windows) and seq <= $max_seq
)

select
    votes,
    seq,
    votes // list_max($recall_windows) as span,
    unnest([previous_key, item_key]) as seed_key,
    unnest([item_key, previous_key]) as item_key,
    unnest([2 * weight, weight]) as weight
from steps
anti join run.disguised using (item_key)
anti join run.disguised as earlier on steps.previous_key = earlier.item_key
where previous_key is not null;
