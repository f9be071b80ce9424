-- What agents saved with context_save. Every text is masked.
CREATE TABLE notes (
    id TEXT PRIMARY KEY,
    bucket TEXT NOT NULL,
    content TEXT NOT NULL,
    -- Equal for notes that say the same.
    gist TEXT NOT NULL,
    evidence TEXT NOT NULL,
    -- One path a line.
    files TEXT NOT NULL,
    importance REAL NOT NULL,
    uncertain INTEGER NOT NULL,
    branch TEXT,
    source TEXT NOT NULL,
    -- Seconds since 1970.
    saved INTEGER NOT NULL,
    ended INTEGER NOT NULL DEFAULT 0,
    superseded_by TEXT,
    -- The inbox candidate that was made from it.
    candidate TEXT,
    -- Set until its event is in the outbox.
    unannounced INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX notes_by_gist ON notes (gist) WHERE NOT ended;
CREATE INDEX notes_to_announce ON notes (unannounced) WHERE unannounced;
CREATE INDEX notes_by_successor ON notes (superseded_by) WHERE superseded_by IS NOT NULL;

-- The outboxes for which context_save has returned a preview.
CREATE TABLE previews (outbox BLOB PRIMARY KEY) STRICT;
