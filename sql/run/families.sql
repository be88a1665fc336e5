-- One row per item and mark that it shares with its variants: its title, or the id of its parent product.
with parents as (
    select
        item_id,
        list_value(
            unpack(
                columns('(?i)^(item_id|handle|parent(.?(id|sku|asin))?|(item.?group|style).?id)$')::varchar
            )
        ) as marks
    from raw.items
)

select item_key, 'title ' || lower(title) as mark from features.items
where title is not null
union all
select items.item_key, 'parent ' || unnest(parents.marks) as mark
from parents
inner join features.items using (item_id);
