-- Drops a spreadsheet's row of totals: a file's last row, labelled so, that lacks what an event needs.
delete from incoming.rows
where
    (file_number, row_place) in (
        select (every_row.file_number, max(every_row.row_place)) from incoming.rows as every_row
        group by every_row.file_number
    )
    and says_total
    and (
        coalesce(user_text, session_text) is null or item_text is null or time_text is null
        or not regexp_matches(time_text, '\d')
        or incoming.time_of(time_text, null) > timezone('UTC', current_timestamp) + interval 1 day
    );
