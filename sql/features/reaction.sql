-- An event's reaction as a small code: 1 low, 2 neither low nor liked, 3 liked, 4 the top rating. In a shop
-- it is the event's type, by its `worth`: 1 returned, 3 bought, 5 viewed, 6 saved, 7 put into the cart.
create or replace macro features.reaction(rating, liked, low_to, rating_max, worth := null) as (
    case
        when worth <= -0.5 then 1
        when worth > 0 and worth < 0.2 then 5
        when worth > 0 and worth < 0.5 then 6
        when worth > 0 and worth < 1 then 7
        when liked and rating >= rating_max then 4
        when liked then 3
        when rating <= low_to then 1
        else 2
    end::tinyint
);
