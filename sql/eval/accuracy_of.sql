-- One row per stage, request and accuracy metric, at 10, 20 and 100.
-- `hits` has a row per `stage`, `request_id` and target, with the target's `rank` (null when absent).
create or replace macro eval.accuracy_of(hits) as table
    with per_request as (
        select
            found.stage,
            found.request_id,
            cutoffs.k,
            count(*) as targets,
            count(*) filter (where found.rank <= cutoffs.k) as hit_count,
            min(found.rank) filter (where found.rank <= cutoffs.k) as first_hit,
            features.exact_sum(
                case when found.rank <= cutoffs.k then 1 / log2(found.rank + 1) else 0 end
            ) as gain
        from query_table(hits) as found
        cross join (values (10), (20), (100)) as cutoffs (k)
        group by found.stage, found.request_id, cutoffs.k
    )

    select
        stage,
        request_id,
        unnest(['recall', 'ndcg', 'mrr', 'precision', 'hit_rate']) || '@' || k as metric,
        unnest([
            hit_count / targets,
            gain / list_sum(list_transform(range(least(targets, k)), lambda place: 1 / log2(place + 2))),
            coalesce(1 / first_hit, 0),
            hit_count / k,
            least(hit_count, 1)
        ]) as value
    from per_request;
