-- Whether text often stands for a missing id, even if it could be a real one.
create or replace macro incoming.may_be_no_value(cell) as (
    incoming.is_no_value(cell)
    or incoming.is_placeholder(cell)
    or lower(cell) in ('nil', 'missing', 'unknown', 'anonymous', 'guest', 'not_set', '-1')
);
