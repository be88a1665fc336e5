-- What a boost or a quota lets in: the retriever's best of the items that meet its condition, and the newest.
with places as (
    select
        request,
        favoured_pools.pool,
        favoured_pools.quota,
        unnest(generate_series(1, requests.excluded_items + favoured_pools.quota)) as place
    from batch.favoured_pools
    inner join batch.requests using (request)
),

found as (
    select request, item_key, score from batch.matches
    where channel_index = $part
    union all
    select request, item_key, -1000 - place as score
    from moment.by_age
    inner join places using (pool, place)
    anti join batch.excluded using (request, item_key)
    qualify row_number() over (partition by request, pool order by place) <= places.quota
)

select request, item_key, max(score) as score from found
group by request, item_key;
