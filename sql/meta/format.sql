-- One row: the format version of this warehouse, and a digest of the SQL that defined its views and macros.
create table if not exists meta.format (
    format_version integer not null,
    sql_digest varchar not null
);
