-- One row per staged item or user file. `is_named` is whether an option chose its id column.
create or replace table incoming.entity_files (
    staged varchar,
    source_name varchar,
    id_column varchar,
    is_named boolean
);
