-- One row per table or view of the DuckDB file that is being read.
select table_schema, table_name
from information_schema.tables
where table_catalog = $database
order by table_schema, table_name;
