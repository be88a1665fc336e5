-- One row per stage, accuracy metric and request of a run that has a target.
create or replace macro eval.request_accuracy(run) as table
    with run_hits as (
        select * from eval.ranks
        where run_id = run
    )

    select * from eval.accuracy_of('run_hits');
