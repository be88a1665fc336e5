-- One row per erased user, known only by a keyed hash. Their events up to `erased_at` are never loaded again.
create table if not exists meta.erasures (
    user_hash varchar not null,
    erased_at timestamp not null
);
