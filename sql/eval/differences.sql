-- One row per reason why two runs cannot be compared request by request. None means that they can.
create or replace macro eval.differences(run_a, run_b) as table
    with a as (
        select * from stages.runs
        where run_id = run_a
    ),

    b as (
        select * from stages.runs
        where run_id = run_b
    ),

    unshared_targets as (
        select request_id, item_id from eval.targets
        where run_id in (run_a, run_b) and is_target and run_a != run_b
        group by request_id, item_id
        having count(*) = 1
    ),

    reasons as (
        select
            unnest([
                case when 'recommend' in (a.kind, b.kind) then 'one of them is not an evaluation' end,
                case
                    when meta.fingerprint_of(a.fingerprint) != meta.fingerprint_of(b.fingerprint)
                        then 'they were made on different events or splits'
                end,
                case
                    when (a.protocol ->> 'last_split') != (b.protocol ->> 'last_split')
                        then 'their requests saw different histories (--with-validation-history)'
                end,
                case
                    when (a.protocol ->> 'exclude') != (b.protocol ->> 'exclude')
                        then 'they offer different items again (--repeats, or the setting exclude)'
                    when (a.protocol ->> 'exclude') = (b.protocol ->> 'exclude') then null
                    when (a.protocol ->> 'repeats') != (b.protocol ->> 'repeats')
                        then 'only one of them allows repeats'
                end,
                case
                    when
                        coalesce(a.protocol ->> 'at_visit_start', 'false')
                        != coalesce(b.protocol ->> 'at_visit_start', 'false')
                        then 'only one of them asks at the start of a visit (the setting shop)'
                end,
                case
                    when exists (select 1 from unshared_targets)
                        then 'they have different targets (--all-targets)'
                end
            ]) as difference
        from a
        cross join b
    )

    select difference
    from reasons
    where difference is not null;
