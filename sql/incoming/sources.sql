-- One row per file of a load, with its SHA-256. Python supplies it.
create or replace table incoming.sources (source_name varchar, sha256 varchar);
