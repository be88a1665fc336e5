-- The keyed hash that stands for an erased user's id. `7.0` is a spelling of `7`.
create or replace macro meta.user_hash(secret, user_id) as (
    sha256(secret || sha256(regexp_replace(user_id, '^(-?\d+)\.0+$', '\1')))
);
