-- One row per channel of a run: what it proposed, what the merge kept, and the targets it found.
create or replace macro eval.channels(run) as table
    with wanted as (
        select request_id, item_id, 1 / count(*) over (partition by request_id) as share
        from eval.targets
        where run_id = run and is_target
    ),

    proposals as (
        select
            channel,
            request_id,
            item_id,
            rank,
            count(*) over (partition by request_id, item_id) as proposers
        from stages.recall
        where run_id = run
    )

    select
        proposals.channel,
        count(*) as proposals,
        avg((proposals.proposers > 1)::integer) as duplicate_share,
        (
            select count(*) from stages.merged
            where merged.run_id = run and merged.source = proposals.channel
        ) as contribution,
        coalesce(sum(wanted.share) filter (where proposals.rank <= 100), 0)
        / (select count(distinct asked.request_id) from wanted as asked) as recall_at_100,
        count(wanted.share) filter (where proposals.proposers = 1) as exclusive_targets
    from proposals
    left join wanted using (request_id, item_id)
    group by proposals.channel
    order by contribution desc, proposals.channel asc;
