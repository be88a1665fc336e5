-- How many standard errors an estimate from so many `users` must lie from the truth, for that to happen with
-- a chance below `risk` at any of however many looks. It is the normal mixture boundary (Robbins, 1970), and
-- is narrowest at a few thousand users.
create or replace macro live.boundary(users, risk) as (
    sqrt((1 + 300 / users) * ln((1 + users / 300) / risk ** 2))
);
