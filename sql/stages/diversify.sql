-- One row per request and each of its first `places` places: the rank of the candidate that fills it.
-- A place takes the best candidate that extends no run past `max_runs`, or else the best one, as `relaxed`.
-- `candidates` has `request`, `rank` and `traits`: a code per rule, distinct across rules, or null for none.
-- The other arguments are constants or its columns. A candidate jumps ahead only from the place `opens_at`
-- on. One with a `pin` takes that place. When a quota falls behind its entry of `shares`, the place goes to a
-- candidate that has that quota's number among its `quotas`.
create or replace macro stages.diversify(
    candidates, max_runs, places, opens_at := 0, pin := null, quotas := null, shares := null
) as table
    with recursive picks as (
        select
            request,
            any_value(max_runs) as longest_runs,
            any_value(places) as last_place,
            any_value(shares::double[]) as due_shares,
            list(pin::integer) filter (where pin is not null) as pinned_places,
            0 as place,
            null::integer as rank,
            false as relaxed,
            false as by_quota,
            list_sort(
                list({
                    'held_for': coalesce(pin, 0)::integer,
                    'rank': rank::integer,
                    'traits': traits,
                    'opening': coalesce(pin, opens_at)::integer,
                    'meets': quotas::integer[]
                })
            ) as queue,
            []::integer[] as last_traits,
            []::integer[] as runs,
            []::integer[] as met
        from query_table(candidates)
        group by request
        union all
        select
            request,
            longest_runs,
            last_place,
            due_shares,
            pinned_places,
            place + 1 as place,
            pick.rank,
            list_has_any(pick.traits, barred) as relaxed,
            coalesce(choice = for_quota, false) as by_quota,
            list_concat(queue[:choice - 1], queue[choice + 1:]) as queue,
            pick.traits as last_traits,
            list_transform(
                rules, lambda i: case when pick.traits[i] = last_traits[i] then runs[i] + 1 else 1 end
            ) as runs,
            list_transform(
                generate_series(1, len(due_shares)),
                lambda i: coalesce(met[i], 0) + coalesce(list_contains(pick.meets, i), false)::integer
            ) as met
        from (
            select *, queue[choice] as pick
            from (
                select
                    *,
                    case
                        when list_contains(pinned_places, place + 1)
                            then list_position(list_apply(queue, lambda c: c.held_for), place + 1)
                    end as for_pin,
                    case
                        when for_pin is null and len(behind) > 0 then coalesce(
                                list_position(
                                    list_apply(
                                        queue,
                                        lambda c: c.opening <= place + 1
                                        and list_has_any(c.meets, behind)
                                        and not list_has_any(c.traits, barred)
                                    ),
                                    true
                                ),
                                list_position(
                                    list_apply(
                                        queue,
                                        lambda c: c.opening <= place + 1 and list_has_any(c.meets, behind)
                                    ),
                                    true
                                )
                            )
                    end as for_quota,
                    coalesce(
                        for_pin,
                        for_quota,
                        case
                            when list_has_any(queue[1].traits, barred) then list_position(
                                    list_apply(
                                        queue,
                                        lambda c: c.opening <= place + 1
                                        and not list_has_any(c.traits, barred)
                                    ),
                                    true
                                )
                        end,
                        1
                    ) as choice
                from (
                    select
                        *,
                        generate_series(1, len(longest_runs)) as rules,
                        list_transform(
                            generate_series(1, len(longest_runs)),
                            lambda i: case when runs[i] >= longest_runs[i] then last_traits[i] end
                        ) as barred,
                        list_filter(
                            generate_series(1, len(due_shares)),
                            lambda i: coalesce(met[i], 0) + 1 <= due_shares[i] * (place + 1) + 1e-9
                        ) as behind
                    from picks
                    where place < last_place and len(queue) > 0
                )
            )
        )
    )

    select request, place, rank, relaxed, by_quota
    from picks
    where place > 0;
