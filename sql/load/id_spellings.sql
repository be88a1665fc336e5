-- One row per unusual way in which the ids of `incoming.ids` are written, with an example.
with unusual as (
    select id, abs(try_cast(id as double)) as size
    from incoming.ids
    where regexp_matches(id, '^(?:[\[{]|-?\d+(?:[.,]\d+|(?:[.,]\d+)?[eE]\+\d+)$)')
)

select
    case
        when id[1] in ('[', '{')
            then if(json_valid(id) or regexp_full_match(id, '[\[{]''.*[\]}]'), 'nested', 'text')
        when regexp_matches(id, '\.0$|\+') and size >= $exact_below then 'rounded'
        -- R writes 100000 as 1e+05. Any other exponent must come with all the digits.
        when regexp_full_match(id, '-?\de\+\d+') then 'whole'
        when len(regexp_extract(id, '[.,](\d+)', 1)) < try_cast(split_part(id, '+', 2) as int) then 'rounded'
        when incoming.whole_id(id) != id then 'whole'
        else 'fraction'
    end as spelling,
    min(id) as example
from unusual
group by all;
