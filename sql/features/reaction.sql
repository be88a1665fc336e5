-- An event's reaction as a small code: 1 low, 2 neither low nor liked, 3 liked, 4 the top rating.
create or replace macro features.reaction(rating, liked, low_to, rating_max) as (
    case when liked then if(rating >= rating_max, 4, 3) else if(rating <= low_to, 1, 2) end::tinyint
);
