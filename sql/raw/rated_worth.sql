-- The worth of an event whose type has this `worth`, once its rating is taken into account.
create or replace macro raw.rated_worth(worth, rating, liked_from, low_to) as (
    case
        when worth = 0 or coalesce(rating >= liked_from, true) then worth
        when rating <= low_to then -1
        else least(worth, -0.1)
    end::float
);
