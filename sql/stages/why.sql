-- One row per item: its fate for one request of a recorded run (see stages.fate_of).
create or replace macro stages.why(run, request) as table
    with asked as (
        select
            run_id,
            requests.request_id,
            requests.user_id,
            requests.as_of,
            coalesce(requests.shown_at, requests.as_of) as shown_at,
            (runs.protocol ->> 'last_split')::integer as last_split,
            (runs.protocol ->> 'repeats')::boolean as repeats
        from stages.requests
        inner join stages.runs using (run_id)
        where run_id = run and requests.request_id = request
    ),

    met as (
        select events.item_id
        from features.events
        inner join asked using (user_id)
        where
            not asked.repeats
            and events.occurred_at <= asked.as_of
            and events.split_order <= asked.last_split
    ),

    own_items as (
        select
            catalogue.*,
            asked.shown_at as as_of,
            catalogue.item_id in (select met.item_id from met) as is_seen
        from stages.catalogue
        cross join asked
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
