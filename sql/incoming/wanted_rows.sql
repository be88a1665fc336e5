-- One row per row of `incoming.rows` that passes --filter. It is a view, so that no row is copied.
create or replace view incoming.wanted_rows as
select * from incoming.rows
where passes;
