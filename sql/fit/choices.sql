-- One row: the parameters that the views of `fit` need, since a view takes none.
select $with_window as with_window, $learns_likes_only as learns_likes_only, $repeats as repeats;
