-- Reads the values of one file's rows as numbers. Its other values settle `1.200` and `1,200`. Where none
-- has decimals, a comma separates thousands, and so does a point if `1.200` stands beside `35`.
update incoming.rows as target
set amount = amounts.amount, is_unit_price = $is_unit_price
from (
    with cells as (
        select value_text, incoming.bare_number(value_text) as cell
        from (
            select distinct value_text from incoming.rows
            where file_number = $file_number
        )
    ),

    marked as (select *, incoming.decimal_mark_of(cell) as shown from cells),

    writer as (
        select
            coalesce(
                mode(shown order by shown) filter (where shown != '?'),
                if(bool_or(cell like '%.__0') and bool_or(regexp_full_match(cell, '-?[1-9]\d*')), ',', '.')
            ) as mark
        from marked
    )

    select cells.value_text, incoming.number_in(cells.cell, writer.mark) as amount
    from cells
    cross join writer
) as amounts
where target.file_number = $file_number and target.value_text = amounts.value_text;
