-- One row per proposal of request 0 for an item of `$explained`, with the past items that matter most to it.
-- Request n is the same request without the nth item of `$tried`. The more a score falls there, the more that
-- item counts.
with hidden as (
    select unnest($tried::integer[]) as item_key, generate_subscripts($tried::integer[], 1) as request
),

proposals as (
    select * from batch.recall
    where request = 0
),

floors as (
    select channel_index, min(score) as floor_score from proposals
    group by channel_index
),

falls as (
    select
        proposals.channel_index,
        proposals.item_key,
        hidden.request,
        coalesce(past.title, past.item_id) || if(seen.liked, '', ' (not liked)') as past_item,
        proposals.score - coalesce(others.score, floors.floor_score - 1e-3) as fall,
        -- A fall that all of a channel's proposals share says nothing about one of them.
        fall - avg(fall) over (partition by proposals.channel_index, hidden.request) as own_fall
    from proposals
    inner join floors using (channel_index)
    cross join hidden
    inner join run.catalogue as past on hidden.item_key = past.item_key
    inner join batch.seen on seen.request = 0 and hidden.item_key = seen.item_key
    left join batch.recall as others
        on
            hidden.request = others.request
            and proposals.channel_index = others.channel_index
            and proposals.item_key = others.item_key
    where list_contains($personal_channels, proposals.channel_index)
),

causes as (
    select channel_index, item_key, list(past_item order by own_fall desc, request asc)[:3] as because
    from falls
    where fall > 1e-5
    group by channel_index, item_key
)

select
    catalogue.item_id,
    $channel_names[proposals.channel_index + 1] as channel,
    proposals.rank,
    proposals.score,
    coalesce(causes.because, []) as because
from proposals
inner join run.catalogue using (item_key)
left join causes using (channel_index, item_key)
where list_contains($explained::integer[], proposals.item_key)
order by proposals.item_key, proposals.rank, proposals.channel_index;
