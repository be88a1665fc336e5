-- One row per request and each of its first `places` places: the rank of the candidate that fills it.
-- A place takes the best candidate that extends no run past `max_runs`, or else the best one, as `relaxed`.
-- `candidates` has `request`, `rank` and `traits`: a code per rule, distinct across rules, or null for none.
-- `max_runs` and `places` are constants, or columns of `candidates` that differ from request to request.
create or replace macro stages.diversify(candidates, max_runs, places) as table
    with recursive picks as (
        select
            request,
            any_value(max_runs) as longest_runs,
            any_value(places) as last_place,
            0 as place,
            null::integer as rank,
            false as relaxed,
            list_sort(list({ 'rank': rank::integer, 'traits': traits })) as queue,
            []::integer[] as last_traits,
            []::integer[] as runs
        from query_table(candidates)
        group by request
        union all
        select
            request,
            longest_runs,
            last_place,
            place + 1 as place,
            pick.rank,
            fitting is null as relaxed,
            list_concat(queue[:choice - 1], queue[choice + 1:]) as queue,
            pick.traits as last_traits,
            list_transform(
                rules, lambda i: case when pick.traits[i] = last_traits[i] then runs[i] + 1 else 1 end
            ) as runs
        from (
            select *, coalesce(fitting, 1) as choice, queue[coalesce(fitting, 1)] as pick
            from (
                select
                    *,
                    case
                        when not list_has_any(queue[1].traits, barred) then 1
                        else list_position(list_apply(queue, lambda c: list_has_any(c.traits, barred)), false)
                    end as fitting
                from (
                    select
                        *,
                        generate_series(1, len(longest_runs)) as rules,
                        list_transform(
                            generate_series(1, len(longest_runs)),
                            lambda i: case when runs[i] >= longest_runs[i] then last_traits[i] end
                        ) as barred
                    from picks
                    where place < last_place and len(queue) > 0
                )
            )
        )
    )

    select request, place, rank, relaxed
    from picks
    where place > 0;
