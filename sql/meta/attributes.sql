-- One row per attribute of items or users. Its role is category, multi, number, text, id or vector.
create table if not exists meta.attributes (
    entity varchar not null,
    attribute varchar not null,
    role varchar not null,
    -- What divides the values of a multi-valued attribute in its source.
    separator varchar not null
);
