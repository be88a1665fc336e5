-- The user that a request's id may name. A plain number is taken for the request's own number.
create or replace macro meta.named_in(request_id) as (
    case when not regexp_full_match(request_id, '\d+') then request_id end
);
