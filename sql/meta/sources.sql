-- One row per loaded file, with its SHA-256.
create table if not exists meta.sources (
    source_name varchar not null,
    sha256 varchar not null
);
