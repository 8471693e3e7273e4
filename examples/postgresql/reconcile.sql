-- Brings dibs up to one snapshot of the table. With -v everything=true it copies all of the names,
-- and otherwise those in the log. With -v switch=true it holds writes back, and hands over to dibs.
-- If dibs fails or finds a conflict, the transaction ends and the log stays as it was.
BEGIN ISOLATION LEVEL REPEATABLE READ;
\if :switch
    -- Reads go on. Locking the view locks its table, and the snapshot is taken after that.
    SET LOCAL lock_timeout = '5s';
    LOCK dibs_names IN EXCLUSIVE MODE;
\endif

-- Erasures go first, since a name may have passed to another owner.
\copy (TABLE dibs_changes EXCEPT SELECT * FROM dibs_names WHERE (name, owner) IN (TABLE dibs_changes)) TO PROGRAM 'dibs $DIBS_OPTIONS erase --file -' CSV HEADER
\if :everything
    \copy (TABLE dibs_names) TO PROGRAM 'dibs $DIBS_OPTIONS import --force -' CSV HEADER
\else
    \copy (SELECT * FROM dibs_names WHERE (name, owner) IN (TABLE dibs_changes)) TO PROGRAM 'dibs $DIBS_OPTIONS import --force -' CSV HEADER
\endif

-- Only the rows of this snapshot: later ones stay for the next pass.
DELETE FROM dibs_changes;
\if :switch
    UPDATE dibs_switch SET dibs_decides = true;
\endif
COMMIT;
