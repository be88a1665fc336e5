-- One row per item: its fate for one request of a recorded run (see stages.fate_of).
create or replace macro stages.why(run, asked_id) as table
    with asked as (
        select
            run_id,
            requests.request_id,
            requests.user_id,
            requests.as_of,
            coalesce(requests.shown_at, requests.as_of) as shown_at,
            (runs.protocol ->> 'last_split')::integer as last_split,
            coalesce(
                runs.protocol ->> 'exclude',
                case when (runs.protocol ->> 'repeats')::boolean then 'none' else 'seen' end
            ) as exclusion,
            sessions.session_id,
            0 as request
        from stages.requests
        inner join stages.runs using (run_id)
        left join stages.sessions using (run_id, request_id)
        where run_id = run and requests.request_id = asked_id
    ),

    met as (
        select
            events.*,
            false as in_cart,
            lag(events.occurred_at) over (order by events.seq) as previous_at
        from (
            select 0 as request, * from features.events
            where
                events.user_id in (select asked.user_id from asked)
                or events.seq in (select shared.seq from features.session_events_of('asked') as shared)
        ) as events
        inner join asked as cursors using (request)
        where events.occurred_at <= cursors.as_of and events.split_order <= cursors.last_split
    ),

    own_items as (
        select catalogue.*, asked.shown_at as as_of, barred.reason as barred_as
        from stages.catalogue
        cross join asked
        left join features.items using (item_id)
        left join features.barred_of('met', 'asked') as barred using (item_key)
        where catalogue.run_id = run
    ),

    own_recall as (select * from stages.recall semi join asked using (run_id, request_id)),

    own_merged as (select * from stages.merged semi join asked using (run_id, request_id)),

    own_ranked as (select * from stages.ranked semi join asked using (run_id, request_id)),

    own_reranked as (select * from stages.reranked semi join asked using (run_id, request_id)),

    shown as (select count(*) as places from stages.final semi join asked using (run_id, request_id))

    select *
    from
        stages.fate_of(
            'own_items', 'own_recall', 'own_merged', 'own_ranked', 'own_reranked', (select places from shown)
        );
