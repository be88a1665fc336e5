-- One row, once a user has been erased: the random key of this warehouse's hashes of erased ids.
create table if not exists meta.erasure_key (
    secret varchar not null
);
