PRAGMA auto_vacuum = FULL;

-- One row for each event and subscriber, removed once that subscriber has taken it.
CREATE TABLE IF NOT EXISTS deliveries (
    position  INTEGER PRIMARY KEY AUTOINCREMENT,
    adapter   TEXT NOT NULL,
    op        TEXT NOT NULL,
    attempts  INTEGER NOT NULL DEFAULT 0,
    -- Milliseconds since 1970; NULL once it is set aside.
    due       INTEGER DEFAULT 0,
    error     TEXT,
    -- A second audit log to record it in.
    audit     TEXT,
    message   TEXT NOT NULL
);

CREATE INDEX IF NOT EXISTS waiting ON deliveries (adapter, position) WHERE due IS NOT NULL;
