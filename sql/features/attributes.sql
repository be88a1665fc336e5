-- One row per value of a user's or item's attribute, its id included. `value_index` orders multiple values.
-- Text, id-like and vector columns stay in `raw`.
create or replace table features.attributes (
    entity varchar, entity_key integer, attribute varchar, value_index integer, attribute_value varchar
);
