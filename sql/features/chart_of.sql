-- The rows of `counts` (see liked_counts_of), ranked by their likes within each value of `grouped_by`,
-- and then by their `item_order`.
create or replace macro features.chart_of(counts, grouped_by) as table
    select *, row_number() over (partition by grouped_by order by liked_count desc, item_order asc) as rank
    from query_table(counts);
