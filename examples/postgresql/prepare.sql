-- Step 2 of docs/import.md: log every change to a name. It is safe to run again.
-- This file alone knows the application's table, users(id, username); adapt it to yours.
BEGIN;
SET LOCAL lock_timeout = '5s';
SET LOCAL client_min_messages = warning;

CREATE OR REPLACE VIEW dibs_names AS
    SELECT username AS name, id AS owner FROM users WHERE username IS NOT NULL;

-- Pairs that dibs may have wrong. The columns have the table's types, so that its indexes serve.
CREATE TABLE IF NOT EXISTS dibs_changes AS TABLE dibs_names WITH NO DATA;
CREATE TABLE IF NOT EXISTS dibs_switch AS SELECT false AS dibs_decides;

CREATE OR REPLACE FUNCTION dibs_log_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO dibs_changes
        SELECT name, owner
        FROM (VALUES (OLD.username, OLD.id), (NEW.username, NEW.id)) AS pair (name, owner)
        WHERE name IS NOT NULL AND NOT (SELECT dibs_decides FROM dibs_switch);
    RETURN NULL;
END $$;

-- This waits for the writes under way, so each one is either before the copy or in the log.
CREATE OR REPLACE TRIGGER dibs_log_change AFTER INSERT OR DELETE OR UPDATE OF username, id ON users
    FOR EACH ROW EXECUTE FUNCTION dibs_log_change();
COMMIT;
