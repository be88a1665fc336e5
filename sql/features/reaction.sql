-- An event's reaction as a small code: 1 low, 2 neither low nor liked, 3 liked, 4 the top rating.
create or replace macro features.reaction(rating, liked, low_to, rating_max) as (
    case
        when liked and rating >= rating_max then 4
        when liked then 3
        when rating <= low_to then 1
        else 2
    end::tinyint
);
