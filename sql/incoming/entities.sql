-- Holds the tables `file_0`, `file_1` and so on, which Python defines. Each has one row per row of an item or
-- user file: the id first, then the file's other columns, typed by their roles.
create schema incoming.entities;
