-- One row per row of a load's event files, still as text. `passes` is whether it passes --filter.
-- `amount` is the number in `value_text`.
create or replace table incoming.rows (
    file_number integer, row_place bigint, user_text varchar, item_text varchar, time_text varchar,
    rating_text varchar, event_text varchar, event_id_text varchar, quantity_text varchar,
    order_text varchar, title_text varchar, session_text varchar, value_text varchar, says_total boolean,
    passes boolean, amount double, is_unit_price boolean, recommendation_text varchar
);
