-- The keyed hash that stands for an erased user's id.
create or replace macro meta.user_hash(secret, user_id) as (
    sha256(secret || sha256(user_id))
);
