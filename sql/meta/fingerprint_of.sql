-- A model's or a run's fingerprint, as features.summary would give it today.
create or replace macro meta.fingerprint_of(recorded) as (
    coalesce(
        (
            select fingerprints.fingerprint from meta.fingerprints
            where fingerprints.earlier = recorded
        ),
        recorded
    )
);
