-- One row per request and genre. Each item of `latest_liked` spreads an equal share evenly over its genres.
create or replace macro features.genre_weights_of(latest_liked) as table
    with shares as (
        select request, item_key, 1 / count(*) over (partition by request) as share
        from query_table(latest_liked)
    )

    select
        shares.request,
        item_genres.genre,
        features.exact_sum(shares.share / item_genres.genre_count) as weight
    from shares
    inner join features.item_genres using (item_key)
    group by shares.request, item_genres.genre;
