-- Makes the table of the users and items whose features are to be made anew.
create temporary table if not exists touched (entity varchar, id varchar);
