-- One row per experiment, variant and metric of `participants` (see live.participants): the mean a user, and
-- its `lift` over the control's. All of an experiment's intervals hold at once and at every look, 19 times in
-- 20. `more_users` would, four times in five, settle the lift so far or, if that is smaller, one of 5%.
create or replace macro live.comparison_of(participants) as table
    with measures as (
        select
            *,
            unnest(['clicks', 'orders', 'revenue']) as metric,
            unnest([clicks::double, orders::double, revenue::double]) as amount
        from query_table(participants)
    ),

    arms as (
        select
            scenario,
            experiment,
            variant,
            metric,
            is_control,
            share,
            min(exposed_at) as first_at,
            count(*) as users,
            avg(amount) as per_user,
            -- The normal approximation needs this many users who did something.
            case
                when users >= 100 and count(*) filter (where amount != 0) >= 20 and per_user > 0
                    then var_samp(amount) / users / per_user ** 2
            end as log_variance
        from measures
        group by scenario, experiment, variant, metric, is_control, share
    ),

    wholes as (
        select
            *,
            sum(users) over own as all_users,
            count(*) over own as variants,
            min(first_at) over own as since
        from arms
        window own as (partition by scenario, experiment, metric)
    ),

    compared as (
        select
            wholes.*,
            bool_or(
                abs(wholes.users - wholes.all_users * wholes.share)
                > live.boundary(wholes.all_users, 0.001)
                * sqrt(wholes.all_users * wholes.share * (1 - wholes.share))
            ) over (partition by wholes.scenario, wholes.experiment) as is_split_off,
            case
                when not wholes.is_control and least(wholes.per_user, control.per_user) > 0
                    then ln(wholes.per_user / control.per_user)
            end as effect,
            sqrt(wholes.log_variance + control.log_variance) as error,
            live.boundary(wholes.users + control.users, 0.05 / 3 / greatest(wholes.variants - 1, 1)) as errors
        from wholes
        left join (
            select * from arms
            where is_control
        ) as control
            using (scenario, experiment, metric)
    )

    select
        scenario,
        experiment,
        since,
        variant,
        metric,
        users,
        per_user,
        exp(effect) - 1 as lift,
        exp(effect - errors * error) - 1 as lower,
        exp(effect + errors * error) - 1 as upper,
        case
            when is_split_off then 'split is off'
            when is_control then 'control'
            when lower > 0 then 'better'
            when upper < 0 then 'worse'
            else 'undecided'
        end as verdict,
        case
            when verdict = 'undecided' and lower is not null
                then greatest(
                        ceil(
                            all_users * (((errors + 0.84) * error / greatest(abs(effect), ln(1.05))) ** 2 - 1)
                        ),
                        0
                    )::bigint
        end as more_users
    from compared;
