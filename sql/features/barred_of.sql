-- One row per request and item of its `history` (see batch.history) that is not offered back to it, with the
-- reason. `requests` gives each one's `exclusion` and `as_of`. A cart is barred under every exclusion: what
-- the request brings along, or has put there in the visit that is going on, and has not taken out since.
-- A request whose exclusion is null bars nothing.
create or replace macro features.barred_of(history, requests) as table
    with met as (
        select
            request,
            item_key,
            bool_or(bought) as is_bought,
            min(worth) <= -0.5 as is_rejected,
            max(seq) filter (where in_cart) as brought_seq,
            max(seq) filter (where worth >= 0.5 and not bought) as carted_seq,
            coalesce(max(seq) filter (where worth < 0 and in_cart is not true), 0) as removed_seq,
            max(max(seq) filter (where features.begins_visit(previous_at, occurred_at))) over own
                as visit_seq,
            max(max(occurred_at)) over own as last_at
        from query_table(history)
        group by request, item_key
        window own as (partition by request)
    )

    select
        request,
        met.item_key,
        case
            when asked.exclusion is null then null
            when asked.exclusion = 'seen' then 'seen'
            when asked.exclusion = 'bought' and met.is_rejected then 'returned or disliked'
            when asked.exclusion = 'bought' and met.is_bought then 'bought'
            when
                met.brought_seq > met.removed_seq
                or (
                    met.carted_seq >= greatest(met.visit_seq, met.removed_seq)
                    and not features.begins_visit(met.last_at, asked.as_of)
                )
                then 'in the cart'
        end as reason
    from met
    inner join query_table(requests) as asked using (request)
    where reason is not null;
