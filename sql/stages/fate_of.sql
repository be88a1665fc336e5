-- One row per item: how far it got for one request, and why it stopped there. The arguments name that
-- request's rows of stages.catalogue (with its `as_of`, and the reason that features.barred_of gives as
-- `barred_as`) and of each stage.
create or replace macro stages.fate_of(
    item_rows, recall_rows, merged_rows, ranked_rows, reranked_rows, k
) as table
    with proposals as (
        select item_id, string_agg(channel || ' #' || rank, ', ' order by rank, channel) as proposed_by
        from query_table(recall_rows)
        group by item_id
    )

    select
        item_id,
        case
            when reranked.rank <= k then 'shown'
            when ranked.rank <= k then 'moved by a diversity rule'
            when ranked.rank is not null then 'ranked too low'
            when proposals.proposed_by is not null then 'cut by the budget'
            when items.barred_as is not null then items.barred_as
            when not items.is_permitted then 'filtered'
            when items.as_of < items.from_time then 'not yet available'
            when items.as_of > items.until_time then 'no longer available'
            when not items.in_catalogue then 'not in the catalogue'
            else 'proposed by no channel'
        end as reason,
        case
            when reranked.rank <= k then 'final'
            when ranked.rank <= k then 'reranked'
            when ranked.rank is not null then 'ranked'
            when proposals.proposed_by is not null then 'merged'
            else 'recall'
        end as stage,
        proposals.proposed_by,
        merged.rank as merged_rank,
        ranked.rank as ranked_rank,
        reranked.rank as reranked_rank,
        ranked.score
    from query_table(item_rows) as items
    left join proposals using (item_id)
    left join query_table(merged_rows) as merged using (item_id)
    left join query_table(ranked_rows) as ranked using (item_id)
    left join query_table(reranked_rows) as reranked using (item_id);
